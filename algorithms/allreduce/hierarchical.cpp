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

Task descend(Channel channel, Arguments arguments, parts::Route route) {
  const parts::Split* split = route.split(channel.group());
  if (split == nullptr) {
    co_await route.run(allreduce, split, channel, arguments);
    co_return;
  }
  const Slice data = arguments.data;
  const Channel local = channel.subgroup(split->local(split->domain_of(channel.rank())));
  const Rank pieces = route.all_lead ? split->smallest() : 1;
  const Blocks among_leaders{data.count, pieces};
  const parts::BlockTable table{local.size(), pieces == local.size() && among_leaders.equal(),
                                [&](Rank i) { return i < pieces ? among_leaders.count(i) : 0; }};
  const Arguments within{.data = data, .blocks = table.blocks()};
  const Collective up = pieces > 1 ? reduce_scatter : reduce;
  const Collective down = pieces > 1 ? allgather : broadcast;

  co_await route.run(up, split, local, within);
  if (local.rank() < pieces) {
    const Arguments piece{.data = among_leaders.of(data, local.rank())};
    co_await descend(channel.subgroup(split->across(local.rank())), piece, route);
  }
  co_await route.run(down, split, local, within);
}

Task run(Channel channel, Arguments arguments) {
  return parts::run_hierarchical(allreduce, channel, arguments, descend);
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
