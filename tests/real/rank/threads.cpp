// Ranks with threads, or with calls that are under way while they do something else.
#include <fmt/core.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <future>
#include <thread>
#include <tutti/communicator.hpp>

#include "algorithms/runtime/session.hpp"
#include "tests/real/rank/scripts.hpp"

namespace tutti::test {
namespace {

using namespace std::chrono_literals;

void count_ranks_in(const Communicator& ranks, std::size_t length) {
  std::vector<int> ones(length, 1);
  ranks.allreduce(ones, sum);
  expect(ones == std::vector<int>(length, ranks.size()), "a sum");
}

/// The ranks start their threads in different orders, which one thread could not survive.
void work_in_threads(const BasicCommunicator& basic, const std::string& /*argument*/) {
  const Communicator world{basic.context()};
  const std::array own{world.split(0), world.split(0), world.split(0, -world.rank())};
  const auto work = [](const Communicator& ranks) {
    for (int round = 0; round < 12; ++round) {
      const Communicator fresh = ranks.split(0);
      count_ranks_in(fresh, round % 4 == 0 ? 100'000 : 3);
      std::string word = std::to_string(fresh.rank());
      const Rank previous = (fresh.rank() + fresh.size() - 1) % fresh.size();
      fresh.sendrecv(word, (fresh.rank() + 1) % fresh.size(), word, previous);
      expect(word == std::to_string(previous), "a message");
    }
  };
  std::vector<std::future<void>> threads;
  for (std::size_t i = 0; i < own.size(); ++i) {
    threads.push_back(std::async(std::launch::async, work, own[(i + world.rank()) % own.size()]));
    std::this_thread::sleep_for(20ms);
  }
  // Other threads wait for, and free, calls whose slots this one needs.
  std::vector<int> counts(70, 1);
  for (int& count : counts) {
    threads.push_back(std::async(
        std::launch::async, [](Pending call) { call.wait(); }, world.iallreduce(count, sum)));
  }
  for (std::future<void>& thread : threads) thread.get();
  expect(counts == std::vector<int>(counts.size(), world.size()),
         "calls that other threads awaited");
}

/// On two ranks. Rank 0 makes a call while a thread of its own waits in one, on the same
/// communicator or on an `other`, and prints the refusal. The argument is `WHERE,FILE`; that file
/// tells rank 1 to end the wait.
void intrude(const BasicCommunicator& basic, const std::string& argument) {
  const Communicator world{basic.context()};
  const Communicator other = world.split(0);
  const std::string where = argument.substr(0, argument.find(','));
  const std::string path = argument.substr(where.size() + 1);
  if (world.rank() == 1) {
    while (!std::filesystem::exists(path)) std::this_thread::sleep_for(5ms);
    world.send(1, 0);
    return;
  }
  std::atomic<bool> is_waiting = false;
  std::future<void> waiter = std::async(std::launch::async, [&] {
    // This is asked from within the call.
    const detail::Interruptible notice{[&] {
      is_waiting = true;
      return false;
    }};
    int value = 0;
    world.recv(value, 1);
    expect(value == 1, "the first thread's call is unharmed");
  });
  while (!is_waiting) std::this_thread::sleep_for(1ms);
  try {
    (where == "other" ? other : world).send(0, 0);
  } catch (const InputError& error) {
    fmt::print("{}\n", error.what());
  }
  std::ofstream{path} << "tried";
  waiter.get();
}

/// Rank 0 stays out of tutti until the last rank has its result, which it says with a file.
void finish_in_background(const BasicCommunicator& basic, const std::string& path) {
  const Communicator world{basic.context()};
  std::vector<int> ones(1 << 20, 1);
  Pending call = world.iallreduce(ones, sum, {.algorithm = "ring"});
  for (int naps = 0; world.rank() == 0 && !std::filesystem::exists(path); ++naps) {
    expect(naps < 6000, "the call goes on without this thread");
    std::this_thread::sleep_for(10ms);
  }
  call.wait();
  expect(ones.front() == world.size() && ones.back() == world.size(), "a sum");
  if (world.rank() == world.size() - 1) std::ofstream{path} << "done";
}

/// All ranks pause with a receive under way, and print the CPU time that this took.
void pause_with_a_receive(const BasicCommunicator& basic, const std::string& seconds) {
  const Communicator world{basic.context()};
  int value = 0;
  world.barrier();
  Pending in = world.irecv(value, (world.rank() + 1) % world.size());
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::duration<double>{std::stod(seconds)});
  fmt::print("{}\n", static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC);
  world.send(1, (world.rank() + world.size() - 1) % world.size());
  in.wait();
  expect(value == 1);
}

/// Rank 0 waits for a message of the last rank's, which has one of these ways not to send it.
void miss_a_message(const BasicCommunicator& basic, const std::string& how) {
  const Communicator world{basic.context()};
  const Rank last = world.size() - 1;
  std::vector<float> data(how == "count" && world.rank() == 0 ? 8 : 7);
  if (how == "receive" || how == "cancel" || world.rank() == 0) {
    Pending in = world.irecv(data, last - world.rank(), 3);
    if (how == "cancel" && world.rank() == last && !in.wait_for({0.05})) in.cancel();
    expect(in.wait_unless([] { return false; }));
  } else if (how == "count") {
    world.send(data, 0, 3);
  } else if (how == "leave") {
    return;
  }
  world.barrier();
}

void exit_with_a_call_under_way(const BasicCommunicator& basic, const std::string& /*argument*/) {
  const Communicator world{basic.context()};
  int value = 0;
  const Pending never_sent = world.irecv(value, (world.rank() + 1) % world.size());
  world.barrier();
  fmt::print("ok\n");
  std::exit(0);
}

}  // namespace

Scripts uses_of_threads() {
  return {{"threads", work_in_threads},
          {"intrude", intrude},
          {"background", finish_in_background},
          {"pause", pause_with_a_receive},
          {"miss", miss_a_message},
          {"quit", exit_with_a_call_under_way}};
}

}  // namespace tutti::test
