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
// has and wherever they are placed. Operands are reordered. Source: Luo et al., "HAN: a
// hierarchical autotuned collective communication framework", Cluster 2020.
#include "algorithms/parts/hierarchical.hpp"

namespace tutti {
namespace {

using enum Collective;

enum Stage : std::uint8_t { up, across, down, stages };

Task descend(Channel channel, Arguments arguments, parts::Route route);

Task run_stage(Channel channel, Slice data, parts::Route route, Stage stage) {
  const parts::Split* split = route.split(channel.group());
  const Rank index = split->index_of(channel.rank());
  const Rank leaders = route.all_lead ? split->smallest() : 1;
  const Blocks pieces{data.count, leaders};
  if (stage == across) {
    if (index >= leaders) co_return;
    const Arguments piece{.data = pieces.of(data, index)};
    co_await descend(channel.subgroup(split->across(index)), piece, route);
    co_return;
  }
  const Channel local = channel.subgroup(split->local(split->domain_of(channel.rank())));
  const parts::BlockTable table{local.size(), leaders == local.size() && pieces.equal(),
                                [&](Rank i) { return i < leaders ? pieces.count(i) : 0; }};
  Collective phase = stage == up ? reduce : broadcast;
  if (leaders > 1) phase = stage == up ? reduce_scatter : allgather;
  co_await route.run(phase, split, local, {data, table.blocks()});
}

Task descend(Channel channel, Arguments arguments, parts::Route route) {
  if (route.split(channel.group()) == nullptr) {
    co_await route.run(allreduce, nullptr, channel, arguments);
    co_return;
  }
  for (int stage = up; stage < stages; ++stage) {
    co_await run_stage(channel, arguments.data, route, static_cast<Stage>(stage));
  }
}

// Segments that merely start together stay in step, and the network idles while they all work
// within the host. So in each beat, each stage works on another segment.
Task pipeline(Channel channel, Slice data, parts::Route route) {
  const unsigned width = std::min<unsigned>(stages, channel.lanes());
  for (std::size_t beat = 0; beat < route.segments + stages - 1; ++beat) {
    co_await in_window(channel, stages, width, [=](Channel lane, std::size_t i) {
      // The network's stage is the slowest, so it starts first.
      const auto stage = static_cast<Stage>((i + across) % stages);
      if (beat < stage || beat - stage >= route.segments) return Task{};
      return run_stage(lane, data.part(beat - stage, route.segments), route, stage);
    });
  }
}

Task run(Channel channel, Arguments arguments) {
  const parts::Route route{parts::shape_of(allreduce, channel, arguments), *arguments.choice};
  const Channel sorted = channel.subgroup(*parts::TopologyOrder::of(channel.group()).group);
  if (route.split(sorted.group()) == nullptr) {
    return parts::run_hierarchical(allreduce, channel, arguments, descend);
  }
  if (route.segments == 1) return descend(sorted, arguments, route);
  return pipeline(sorted, arguments.data, route);
}

}  // namespace

namespace catalogue {
Algorithm allreduce_hierarchical() {
  return {.collective = Collective::allreduce,
          .name = "hierarchical",
          .run = run,
          .summary = "within hosts, then across hosts and switches",
          .parameters = parts::hierarchical_parameters(allreduce),
          .formula = "reduce-scatter + allreduce of n/l + allgather",
          .cost = parts::hierarchical_cost,
          .refusal = parts::hierarchical_refusal};
}
}  // namespace catalogue

}  // namespace tutti
