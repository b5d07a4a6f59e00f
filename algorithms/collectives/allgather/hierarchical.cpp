// Hierarchical allgather: every host gathers its blocks at a leader, the leaders allgather, and
// each broadcasts the vector within its host. With `leaders=all`, segments are distributed over a
// host's ranks.
//
// Cost: that of its phases, and a copy of the vector. Each block enters each host once.
// Source: Luo et al., "HAN: a hierarchical autotuned collective communication framework", Cluster
// 2020.
#include "algorithms/collectives/parts/hierarchical.hpp"

namespace tutti {
namespace {

using enum Collective;

Task descend_allgather(Channel channel, Arguments arguments, parts::SegmentPath path) {
  const detail::Split* split = path.split(channel.group());
  if (split == nullptr) {
    co_await path.run(allgather, split, channel, arguments);
    co_return;
  }
  const parts::Level level{channel, *split, path, arguments.root};
  const Slice data = arguments.data;
  const parts::BlockTable local = level.local_blocks(arguments.blocks);
  Arguments within{arguments.blocks.of(data, channel.rank()), local.blocks(), level.leader};
  if (level.leads()) within.data = level.domain_range(data, arguments.blocks);

  co_await path.run(gather, split, level.local, within);
  if (level.leads()) {
    const parts::BlockTable domains = level.domain_blocks(arguments.blocks);
    co_await descend_allgather(level.across(), {data, domains.blocks()}, path);
  }
  co_await path.run(broadcast, split, level.local, {.data = data, .root = level.leader});
}

}  // namespace

namespace catalogue {
Algorithm allgather_hierarchical() {
  return parts::hierarchical_algorithm(
      allgather, parts::run_segments<descend_allgather>,
      "gather within hosts, allgather across them, broadcast within",
      "gather + allgather across + broadcast");
}
}  // namespace catalogue

}  // namespace tutti
