// One rank of a job that a launcher starts: rank-program SCRIPT. More scripts are in ../rank.
#include <fmt/core.h>

#include <chrono>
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

void hello(const Communicator& world) {
  say(fmt::format("rank {} of {}: sum {}, {} hosts, {} levels", world.rank(), world.size(),
                  sum_of_ranks(world), world.hierarchy().domains(0), world.hierarchy().levels()));
}

void forever(const Communicator& world) {
  sum_of_ranks(world);
  say("running");
  for (const Seconds start = world.now(); world.now() - start < Seconds{200};) {
    sum_of_ranks(world, 1000);
    std::this_thread::sleep_for(1ms);
  }
}

void huge(const Communicator& world) {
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
}

}  // namespace
}  // namespace tutti::test

int main(int /*count*/, char** words) {
  using namespace tutti::test;
  const std::map<std::string, void (*)(const tutti::Communicator&)> scripts{
      {"hello", hello}, {"forever", forever}, {"huge", huge}};
  try {
    scripts.at(words[1])(tutti::connect());
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
