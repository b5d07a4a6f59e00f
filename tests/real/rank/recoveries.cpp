#include <fmt/core.h>

#include <csignal>
#include <ctime>

#include "algorithms/base/text.hpp"
#include "tests/real/rank/scripts.hpp"
#include "tests/support/survival.hpp"

namespace tutti::test {
namespace {

void raise_after(int signal, long microseconds) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = signal;
  timer_t timer{};
  const itimerspec delay{{}, {microseconds / 1'000'000, 1 + (microseconds % 1'000'000 * 1000)}};
  expect(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
         timer_settime(timer, 0, &delay, nullptr) == 0);
}

/// The argument is `SURVIVORS`, or for a victim `SURVIVORS,LINE,SIGNAL,MICROSECONDS`: it gets the
/// signal that long after it first prints such a line.
void survive_losses(const BasicCommunicator& world, const std::string& argument) {
  std::vector<std::string> words;
  for (const std::string_view word : detail::split(argument, ',')) words.emplace_back(word);
  survive(Communicator{world.context()}, std::stoi(words[0]), [&](const std::string& line) {
    fmt::print("{}\n", line);
    if (line == "recovered") fmt::print("at {:.6f}\n", world.now().value);
    if (words.size() == 1 || !line.starts_with(words[1])) return;
    fmt::print("at {:.6f}\n", world.now().value + (1e-6 * std::stod(words[3])));
    raise_after(std::stoi(words[2]), std::stol(words[3]));
    words.resize(1);
  });
}

template <class Expected>
std::string message_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Expected& error) {
    return error.what();
  }
  throw std::logic_error("a call that should have failed did not");
}

/// Shrinks a job in which nothing has failed, twice. The last rank leaves in between.
void shrink_unharmed(const BasicCommunicator& basic, const std::string& /*argument*/) {
  const Communicator first{basic.context()};
  const Communicator part = first.split(0);
  expect(message_of<InputError>([&] { std::ignore = part.shrink(); }).find("split") !=
         std::string::npos);
  part.barrier();
  const Communicator second = first.shrink();
  expect(second.rank() == first.rank() && second.size() == first.size());
  for (const Communicator* old : {&first, &part})
    message_of<CommunicationError>([&] { old->barrier(); });
  message_of<InputError>([&] { std::ignore = first.shrink(); });
  expect(second.split(0).allgather(second.rank()).back() == first.size() - 1);
  if (second.rank() == second.size() - 1) return;
  const Communicator third = second.shrink();
  expect(third.allgather(first.rank()).back() == first.size() - 2);
}

void print_refusal(const BasicCommunicator& world, const std::string& /*argument*/) {
  fmt::print("{}\n",
             message_of<InputError>([&] { std::ignore = Communicator{world.context()}.shrink(); }));
}

}  // namespace

Scripts recoveries() {
  return {{"survive", survive_losses}, {"unharmed", shrink_unharmed}, {"refused", print_refusal}};
}

}  // namespace tutti::test
