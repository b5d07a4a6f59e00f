// Hierarchical allgather: every host gathers its blocks at a leader, the leaders allgather, and
// each broadcasts the vector within its host. With `leaders=all`, segments are dealt over a host's
// ranks.
//
// Cost: that of its phases, and a copy of the vector. Each block enters each host once.
// Source: Luo et al., "HAN: a hierarchical autotuned collective communication framework", Cluster
// 2020.
#include "algorithms/parts/hierarchical.hpp"

namespace tutti {
namespace {

using enum Collective;

Task descend(Channel channel, Arguments arguments, parts::Route route) {
  const parts::Split* split = route.split(channel.group());
  if (split == nullptr) {
    co_await route.run(allgather, split, channel, arguments);
    co_return;
  }
  const parts::Floor floor{channel, *split, route, arguments.root};
  const Slice data = arguments.data;
  const parts::BlockTable local = floor.local_blocks(arguments.blocks);
  Arguments within{arguments.blocks.of(data, channel.rank()), local.blocks(), floor.leader};
  if (floor.leads()) within.data = floor.domain_range(data, arguments.blocks);

  co_await route.run(gather, split, floor.local, within);
  if (floor.leads()) {
    const parts::BlockTable domains = floor.domain_blocks(arguments.blocks);
    co_await descend(floor.across(), {data, domains.blocks()}, route);
  }
  co_await route.run(broadcast, split, floor.local, {.data = data, .root = floor.leader});
}

}  // namespace

namespace catalogue {
Algorithm allgather_hierarchical() {
  return parts::hierarchical_algorithm(
      allgather, parts::run_segments<descend>,
      "gather within hosts, allgather across them, broadcast within",
      "gather + allgather across + broadcast");
}
}  // namespace catalogue

}  // namespace tutti
