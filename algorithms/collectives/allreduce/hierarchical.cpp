// Hierarchical allreduce: within hosts, then across them. A reduce-scatter leaves each rank of a
// host with one piece of the host's sum; the ranks that hold the same piece allreduce it, all
// pieces at once; an allgather ends it. Across hosts the same happens again for leaf switches and
// pods.
//
//              host 0        host 1
//   within     a. ←→ .b      a. ←→ .b       reduce-scatter
//   across     a. ←────────→ a.             allreduce, and the same for b
//   within     ab ←→ ab      ab ←→ ab       allgather
//
// There are as many pieces as the smallest host has ranks. With one leader, the phases within a
// host are a reduce and a broadcast.
//
// Cost: that of its phases. With h hosts, each host sends 2(h-1)/h n bytes however many ranks it
// has and wherever they are placed. Operands are reordered.
// Source: Luo et al., "HAN: a hierarchical autotuned collective communication framework", Cluster
// 2020.
#include "algorithms/collectives/parts/hierarchical.hpp"

namespace tutti {
namespace {

using enum Collective;

// The levels that divide a group. A segment takes 2 × depth + 1 stages: up, across and down.
int depth_of(const Group& group, const parts::SegmentPath& path) {
  const detail::Split* split = path.split(group);
  return split == nullptr ? 0 : 1 + depth_of(split->across(0), path);
}

Task run_within(Channel channel, Slice data, parts::SegmentPath path, Blocks pieces, bool up) {
  const detail::Split* split = path.split(channel.group());
  const Channel local = channel.subgroup(split->local(split->domain_of(channel.rank())));
  const parts::BlockTable table{local.size(), pieces.size() == local.size() && pieces.equal(),
                                [&](Rank i) { return i < pieces.size() ? pieces.count(i) : 0; }};
  Collective phase = up ? reduce : broadcast;
  if (pieces.size() > 1) phase = up ? reduce_scatter : allgather;
  co_await path.run(phase, split, local, {data, table.blocks()});
}

Task run_stage(Channel channel, Slice data, parts::SegmentPath path, int stage, int depth) {
  if (depth == 0) return path.run(allreduce, nullptr, channel, {data});
  const detail::Split& split = *path.split(channel.group());
  const Blocks pieces{data.count, path.all_lead() ? split.smallest() : 1};
  if (stage == 0 || stage == 2 * depth) return run_within(channel, data, path, pieces, stage == 0);
  const Rank index = split.index_of(channel.rank());
  if (index >= pieces.size()) return {};
  return run_stage(channel.subgroup(split.across(index)), pieces.of(data, index), path, stage - 1,
                   depth - 1);
}

// Segments that merely start together stay in step, and the network idles while they all work
// within the host. So in each step, each stage works on another segment.
Task run_pipeline_step(Channel channel, Slice data, parts::SegmentPath path, int depth,
                       std::size_t step) {
  const std::size_t stages = (2 * depth) + 1;
  const std::size_t oldest = step < stages ? 0 : step + 1 - stages;
  const std::size_t under_way = std::min(step + 1, path.segments()) - oldest;
  return in_window(channel, under_way, channel.lanes(), [=](Channel lane, std::size_t i) {
    const Slice segment = data.part(oldest + i, path.segments());
    return run_stage(lane, segment, path, static_cast<int>(step - oldest - i), depth);
  });
}

Task run_hierarchical_allreduce(Channel channel, Arguments arguments) {
  const auto composition =
      parts::Composition::of(parts::shape_of(allreduce, channel, arguments), *arguments.choice);
  const parts::SegmentPath path{*composition, *arguments.choice};
  Channel sorted = channel.subgroup(*detail::TopologyOrder::of(channel.group()).group);
  const int depth = depth_of(sorted.group(), path);
  // The steps between filling the pipeline and draining it are identical, so they can be sampled.
  const int filled = 2 * depth;
  const auto segments = static_cast<int>(path.segments());
  for (int step = 0; step < filled; ++step) {
    co_await run_pipeline_step(sorted, arguments.data, path, depth, step);
  }
  for (const int step : Steps{sorted, filled, segments, Steps::Kind::alike}) {
    co_await run_pipeline_step(sorted, arguments.data, path, depth, step);
  }
  for (int step = std::max(filled, segments); step < filled + segments; ++step) {
    co_await run_pipeline_step(sorted, arguments.data, path, depth, step);
  }
}

}  // namespace

namespace catalogue {
Algorithm allreduce_hierarchical() {
  return parts::hierarchical_algorithm(allreduce, run_hierarchical_allreduce,
                                       "within hosts, then across hosts and switches",
                                       "reduce-scatter + allreduce of n/l + allgather");
}
}  // namespace catalogue

}  // namespace tutti
