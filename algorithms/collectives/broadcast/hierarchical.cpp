// Hierarchical broadcast: to a leader on every host, then within the hosts. With `leaders=all`,
// segments are distributed over a host's ranks, which then share the copying.
//
// Cost: that of its phases. The vector enters each host once.
// Source: Luo et al., "HAN: a hierarchical autotuned collective communication framework", Cluster
// 2020.
#include "algorithms/collectives/parts/hierarchical.hpp"

namespace tutti {
namespace {

using enum Collective;

Task descend_broadcast(Channel channel, Arguments arguments, parts::SegmentPath path) {
  const detail::Split* split = path.split(channel.group());
  if (split == nullptr) {
    co_await path.run(broadcast, split, channel, arguments);
    co_return;
  }
  const parts::Level level{channel, *split, path, arguments.root};

  const Rank root_domain = split->domain_of(arguments.root);
  const Rank source = level.domain == root_domain ? split->index_of(arguments.root) : level.leader;
  // Where the root is not its own domain's leader, that domain goes first.
  const Arguments within{.data = arguments.data, .root = source};
  if (source != level.leader) co_await path.run(broadcast, split, level.local, within);
  if (level.leads()) {
    co_await descend_broadcast(level.across(), {.data = arguments.data, .root = root_domain}, path);
  }
  if (source == level.leader) co_await path.run(broadcast, split, level.local, within);
}

}  // namespace

namespace catalogue {
Algorithm broadcast_hierarchical() {
  return parts::hierarchical_algorithm(broadcast, parts::run_segments<descend_broadcast>,
                                       "across hosts, then within them",
                                       "broadcast across + broadcast within");
}
}  // namespace catalogue

}  // namespace tutti
