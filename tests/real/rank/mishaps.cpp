#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>
#include <tutti/communicator.hpp>
#include <tutti/error.hpp>

#include "algorithms/runtime/context.hpp"
#include "tests/real/rank/scripts.hpp"

namespace tutti::test {
namespace {

using World = const BasicCommunicator&;
using Text = const std::string&;

bool is_last(World world) { return world.rank() == world.size() - 1; }

void pause_for(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>{seconds});
}

RawCall sum_of(std::vector<float>& data) {
  return {.collective = Collective::allreduce,
          .element = element_of(Type::float32, Op::sum),
          .count = data.size(),
          .output = data.data()};
}

void count_ranks(World world, Text argument) {
  std::vector<float> data(argument.empty() ? 1 : std::stoul(argument), 1);
  world.run(sum_of(data));
  for (const float sum : data) expect(sum == static_cast<float>(world.size()));
}

void describe_place(World world, Text /*argument*/) {
  fmt::print("rank {} of {} in", world.rank(), world.size());
  const Hierarchy& hierarchy = world.hierarchy();
  for (int level = 0; level < hierarchy.levels(); ++level) {
    fmt::print(" {}/{}", hierarchy.domain(level, world.rank()), hierarchy.domains(level));
  }
  fmt::print("\n");
}

/// The rank named in the argument gets the signal with a large allreduce under way.
void suffer(World world, Text victim, int signal) {
  std::vector<float> data(1 << 20);
  // All ranks have begun once this returns, but the others may not have finished it.
  world.run(sum_of(data));
  Pending call = world.start(sum_of(data), {.algorithm = "ring"});
  if (world.rank() == std::stoi(victim)) {
    static_cast<void>(call.test());
    std::raise(signal);
  }
  call.wait();
  while (true) world.run(sum_of(data));
}

void dawdle(World world, Text seconds) {
  count_ranks(world, "");
  if (is_last(world)) pause_for(std::stod(seconds));
  const std::clock_t before = std::clock();
  count_ranks(world, "300000");
  fmt::print("{}\n", static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC);
}

/// The last rank makes another call than the others. `sent` shows a call that has returned.
void disagree(World world, Text on) {
  std::vector<float> data(8);
  RawCall call = sum_of(data);
  Options options{.algorithm = "ring"};
  if (on == "root" || on == "waiting") {
    // Ranks that name themselves as the root only send; those that name another only wait.
    call.collective = Collective::broadcast;
    call.root = is_last(world) == (on == "root") ? world.size() - 1 : 0;
    options = {.algorithm = "knomial"};  // each root talks to all
  } else if (is_last(world)) {
    if (on == "count") call.count = 7;
    if (on == "nothing") call.count = 0;
    if (on == "type") call.element = element_of(Type::int32, Op::sum);
    if (on == "operator") call.element = element_of(Type::float32, Op::max);
    if (on == "algorithm") options.algorithm = "recursive-doubling";
    if (on == "collective") call.collective = Collective::broadcast, options = {};
  }
  world.run(call, options);
  fmt::print("sent\n");
  barrier(world);
}

void deadlock(World world, Text /*argument*/) {
  const BasicCommunicator twin{Communicator{world.context()}.split(0).context()};
  barrier(is_last(world) ? twin : world);
}

void leave_early(World world, Text /*argument*/) {
  if (!is_last(world)) count_ranks(world, "");
}

void poll_for_leaver(World world, Text leaver) {
  if (world.rank() == std::stoi(leaver)) return;
  Pending call = world.start({.collective = Collective::barrier});
  while (!call.test()) pause_for(0.001);
}

void abort_job(World world, Text status) {
  barrier(world);
  if (is_last(world)) world.abort(std::stoi(status), "out of coffee");
  pause_for(600);
}

void throw_in_operator(World world, Text /*argument*/) {
  std::vector<float> data(64);
  RawCall call = sum_of(data);
  if (is_last(world)) {
    call.element.kernel = [](void*, const void*, const void*, std::size_t, const void*) {
      throw std::runtime_error("the operator gave up");
    };
  }
  world.run(call, {.algorithm = "ring"});
  barrier(world);
}

/// The root calls exit() while what it sent is unread.
void send_and_exit(World world, Text /*argument*/) {
  count_ranks(world, "");
  std::vector<float> data(60'000, world.rank() == 0 ? 5.0F : 0.0F);
  RawCall call = sum_of(data);
  call.collective = Collective::broadcast;
  if (world.rank() != 0) pause_for(0.3);
  world.run(call);
  expect(data.back() == 5);
  fmt::print("ok\n");
  std::exit(0);
}

/// Waits, as a job under way, until the file exists.
void run_until(World world, Text path) {
  count_ranks(world, "");
  fmt::print("running\n");
  while (access(path.c_str(), F_OK) != 0) pause_for(0.01);
  count_ranks(world, "1000");
}

/// Prints by how many KiB the peak of resident memory rises during `work`.
template <class Work>
void print_growth(Work work) {
  const auto kibibytes = [](Text key) {
    std::ifstream status{"/proc/self/status"};
    std::string word;
    while (status >> word && word != key) {
    }
    long value = 0;
    status >> value;
    return value;
  };
  kibibytes("VmHWM:");  // The first reading pages in the code that reads.
  const long before = kibibytes("VmRSS:");
  work();
  fmt::print("{}\n", kibibytes("VmHWM:") - before);
}

void measure_large(World world, Text mebibytes) {
  std::vector<float> data(std::stoul(mebibytes) << 18U);
  data.back() = 1;
  print_growth([&] { world.run(sum_of(data)); });
  expect(data.back() == static_cast<float>(world.size()));
}

void measure_many(World world, Text calls) {
  std::vector<float> data(2);
  const RawCall call = sum_of(data);
  for (int i = 0; i < 1000; ++i) world.run(call);
  print_growth([&] {
    for (int i = std::stoi(calls); i > 0; --i) world.run(call);
  });
}

/// Rank 0 sends 64 MiB in small messages while rank 1 waits for something else from it.
Task flood(Channel channel, Slice data) {
  constexpr int messages = 4096;
  if (channel.rank() == 0) {
    std::vector<Request> sends;
    for (int i = 0; i < messages; ++i) sends.push_back(channel.lane(0, 2).send(1, data));
    co_await channel.lane(1, 2).send_word(1, 0);
    for (const Request& send : sends) co_await send;
  } else {
    co_await channel.lane(1, 2).recv_word(0);
    for (int i = 0; i < messages; ++i) co_await channel.lane(0, 2).recv(0, data);
  }
}

void measure_flood(World world, Text /*argument*/) {
  std::vector<std::byte> data(16 << 10);
  print_growth([&] { world.context()->run_protocol(data, flood); });
}

}  // namespace

Scripts mishaps() {
  return {{"count", count_ranks},
          {"place", describe_place},
          {"kill", [](World world, Text victim) { suffer(world, victim, SIGKILL); }},
          {"freeze", [](World world, Text victim) { suffer(world, victim, SIGSTOP); }},
          {"dawdle", dawdle},
          {"disagree", disagree},
          {"deadlock", deadlock},
          {"leave", leave_early},
          {"poll", poll_for_leaver},
          {"log", [](World world, Text line) { world.log(line); }},
          {"abort", abort_job},
          {"throw", throw_in_operator},
          {"exit", send_and_exit},
          {"until", run_until},
          {"large", measure_large},
          {"many", measure_many},
          {"flood", measure_flood}};
}

}  // namespace tutti::test
