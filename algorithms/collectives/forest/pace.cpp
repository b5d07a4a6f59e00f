#include "algorithms/collectives/forest/pace.hpp"

#include <algorithm>
#include <bit>

namespace tutti::forest {
namespace {

// Seconds for each byte of the vector, without latencies and overheads.
double pace_of(const Load& load, std::size_t segments) {
  const std::size_t power = std::bit_width(segments) - 1;
  if (power < load.in_steps.size()) return load.in_steps[power];
  // Further segments only add steps in which the pipeline is full.
  const double full = load.bottleneck();
  const auto measured = static_cast<double>(std::size_t{1} << (load.in_steps.size() - 1));
  return full + ((load.in_steps.back() - full) * measured / static_cast<double>(segments));
}

}  // namespace

Estimate time_of(const Timetable& timetable, const selection::Network& network, double bytes,
                 std::size_t segments) {
  const Load& load = timetable.load;
  if (timetable.streams.empty()) return {};
  const auto count = static_cast<double>(segments);
  const auto steps = static_cast<double>(segments + timetable.depth);
  const auto streams = static_cast<double>(load.streams);
  const double messages = std::min(count * static_cast<double>(load.crossings), steps * streams);
  const double piece = bytes / static_cast<double>(timetable.shares.size());
  const Bytes message{
      static_cast<std::uint64_t>(piece * static_cast<double>(load.crossings) / messages)};
  const selection::Network::Costs costs = network.costs(message, load.through_memory);

  Estimate estimate;
  for (std::size_t level = 0; level < Estimate::levels; ++level)
    estimate.busy[level] = {bytes * load.busiest[level] * costs.slowdown};
  const Seconds overheads = messages * costs.overhead;
  const Seconds shorter = std::min(estimate.busy[Estimate::processor], estimate.link_bottleneck());
  estimate.busy[Estimate::processor] += overheads;
  // A contended link is idle for a part of the time. The factor is fitted to simulations.
  constexpr double contention = 1.18;
  const double lost = std::max((contention * load.contended) - load.bottleneck(), 0.0);
  const Seconds flowing{bytes * (pace_of(load, segments) + lost) * costs.slowdown};
  // Only latencies are added here, because `overheads` already counts the overheads of these hops.
  const Seconds waiting = (steps / steps_per_hop) * ((costs.handshake ? 3 : 1) * load.latency);
  // Even and odd segments take turns: those of one kind flow while the others are combined.
  const Seconds alone = flowing + shorter + overheads;
  const Seconds overlapped = std::max({flowing, estimate.bottleneck(), (0.5 * alone) + waiting});
  estimate.time = overlapped + ((1 / count) * std::max(alone + waiting - overlapped, Seconds{}));
  return estimate;
}

std::size_t best_segments(const Timetable& timetable, const selection::Network& network,
                          double bytes) {
  constexpr double tolerated_loss = 1.03;
  // Shorter segments and slices have costs in a real transport that the flow model lacks.
  constexpr double min_segment = 16 << 10;
  constexpr double min_slice = 4 << 10;
  constexpr double max_slices = 1 << 15;
  const double slices = std::min(bytes / min_slice, max_slices);
  const double most =
      std::min(bytes / min_segment, slices / static_cast<double>(timetable.shares.size()));
  std::vector<Seconds> times;
  for (std::size_t segments = 1; segments == 1 || static_cast<double>(segments) <= most;
       segments *= 2)
    times.push_back(time_of(timetable, network, bytes, segments).time);
  const Seconds enough = tolerated_loss * std::ranges::min(times);
  const auto first = std::ranges::find_if(times, [&](Seconds time) { return time <= enough; });
  return std::size_t{1} << (first - times.begin());
}

}  // namespace tutti::forest
