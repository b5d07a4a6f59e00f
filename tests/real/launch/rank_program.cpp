// One rank of a job that a launcher starts: rank-program SCRIPT. More scripts are in ../rank.
#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <map>
#include <thread>
#include <tutti/tutti.hpp>

namespace tutti::test {
namespace {

using namespace std::chrono_literals;

void say(const std::string& line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

int sum_of_ranks(const Communicator& world, std::size_t count = 1) {
  std::vector<std::int32_t> values(count, world.rank() + 1);
  world.run({.collective = Collective::allreduce,
             .element = element_of(Type::int32, Op::sum),
             .count = count,
             .output = values.data()});
  return values.back();
}

int hello(const Communicator& world) {
  say(fmt::format("rank {} of {}: sum {}, {} hosts, {} levels", world.rank(), world.size(),
                  sum_of_ranks(world), world.hierarchy().domains(0), world.hierarchy().levels()));
  return 0;
}

int forever(const Communicator& world) {
  sum_of_ranks(world);
  say("running");
  for (const Seconds start = world.now(); world.now() - start < Seconds{200};) {
    sum_of_ranks(world, 1000);
    std::this_thread::sleep_for(1ms);
  }
  return 0;
}

int fail_first(const Communicator& world) {
  const pid_t first = world.allgather(getpid()).front();
  // The others go on only once it has ended.
  for (const Seconds start = world.now(); world.rank() != 0 && kill(first, 0) == 0;) {
    if (world.now() - start > Seconds{60}) world.abort(1, "rank 0 lingers");
    std::this_thread::sleep_for(10ms);
  }
  return 3;
}

// The root destroys its communicator and ends without exit handlers, as a child of Python's
// multiprocessing does. The others go on.
[[noreturn]] void broadcast_and_vanish() {
  {
    const Communicator world = connect();
    const Communicator rest = world.split(world.rank() == 0 ? 0 : 1, 0);
    std::vector<char> data(8 << 20, world.rank() == 0 ? 'a' : 'b');
    world.broadcast(data, 0);
    if (world.rank() != 0) {
      std::this_thread::sleep_for(500ms);
      say(fmt::format("{} {}", data.back(), sum_of_ranks(rest)));
    }
  }
  std::_Exit(0);
}

int huge(const Communicator& world) {
  constexpr std::size_t count = (std::size_t{1} << 31) + 4097;
  // Pages that are only read stay shared zeros, so the root needs next to no memory.
  const std::unique_ptr<char, void (*)(void*)> data{static_cast<char*>(std::calloc(count, 1)),
                                                    std::free};
  const std::array marks{std::size_t{0}, count / 2, count - 4098, count - 4097, count - 1};
  for (const std::size_t at : marks) data.get()[at] = world.rank() == 0 ? 'a' : 'b';
  world.run({.collective = Collective::broadcast, .count = count, .output = data.get()},
            {.algorithm = "binomial"});
  std::string found;
  for (const std::size_t at : marks) found += data.get()[at];
  if (world.rank() == 1) say(found);
  return 0;
}

}  // namespace
}  // namespace tutti::test

int main(int /*count*/, char** words) {
  using namespace tutti::test;
  const std::map<std::string, int (*)(const tutti::Communicator&)> scripts{
      {"hello", hello},
      {"forever", forever},
      {"huge", huge},
      {"return", fail_first},
      {"exit", [](const tutti::Communicator& world) -> int { std::exit(fail_first(world)); }}};
  try {
    if (std::string_view{words[1]} == "vanish") broadcast_and_vanish();
    return scripts.at(words[1])(tutti::connect());
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
