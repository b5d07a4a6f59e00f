// How much of a 4 MiB iallreduce hides behind a computation that is half as long again and never
// calls tutti, and how much that slows the computation, which is a fixed amount of work.
// It prints one row of a Markdown table: bench-overlap call|thread
#include <fmt/core.h>

#include <algorithm>
#include <tutti/tutti.hpp>

namespace {

void compute(std::uint64_t steps) {
  volatile double value = 1;
  for (std::uint64_t i = 0; i < steps; ++i) value = (value * 0.5) + 1;
}

/// On the slowest rank.
template <class Work>
double seconds_of(const tutti::Communicator& world, Work work) {
  world.barrier();
  const tutti::Seconds start = world.now();
  work();
  double seconds = (world.now() - start).value;
  world.allreduce(seconds, tutti::max);
  return seconds;
}

void measure(const std::string& progress) {
  const tutti::Communicator world = tutti::connect({.progress = progress});
  std::vector<float> data(1 << 20);
  const auto allreduce = [&] { world.allreduce(data, tutti::sum); };
  constexpr std::uint64_t trial_steps = 20'000'000;
  const double step = seconds_of(world, [] { compute(trial_steps); }) / trial_steps;
  const auto steps = static_cast<std::uint64_t>(1.5 * seconds_of(world, allreduce) / step);

  struct Turn {
    double hidden, alone, in_calls, slowdown;
  };
  std::vector<Turn> turns;
  for (int turn = 0; turn < 5; ++turn) {
    const double alone = seconds_of(world, allreduce);
    const double undisturbed = seconds_of(world, [&] { compute(steps); });
    double computing = 0;
    const double both = seconds_of(world, [&] {
      tutti::Pending pending = world.iallreduce(data, tutti::sum);
      const tutti::Seconds start = world.now();
      compute(steps);
      computing = (world.now() - start).value;
      pending.wait();
    });
    world.allreduce(computing, tutti::max);
    turns.push_back(
        {1 - ((both - computing) / alone), alone, both - computing, computing - undisturbed});
  }
  std::ranges::sort(turns, {}, &Turn::hidden);
  const Turn& median = turns[turns.size() / 2];
  if (world.rank() != 0) return;
  fmt::print("| {} | {:.0f} | {:.1f} | {:.0f}% | {:.0f} |\n", progress, 1e3 * median.alone,
             1e3 * median.in_calls, 100 * median.hidden, 1e3 * median.slowdown);
}

}  // namespace

int main(int count, char** words) {
  try {
    measure(count > 1 ? words[1] : "thread");
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench-overlap: {}\n", error.what());
    return 1;
  }
}
