// Hierarchical broadcast: to a leader on every host, then within the hosts. With `leaders=all`,
// segments are dealt over a host's ranks, which then share the copying.
//
// Cost: that of its phases. The vector enters each host once.
// Source: Luo et al., "HAN: a hierarchical autotuned collective communication framework", Cluster
// 2020.
#include "algorithms/parts/hierarchical.hpp"

namespace tutti {
namespace {

using enum Collective;

Task descend(Channel channel, Arguments arguments, parts::Route route) {
  const parts::Split* split = route.split(channel.group());
  if (split == nullptr) {
    co_await route.run(broadcast, split, channel, arguments);
    co_return;
  }
  const parts::Floor floor{channel, *split, route, arguments.root};

  const Rank root_domain = split->domain_of(arguments.root);
  const Rank source = floor.domain == root_domain ? split->index_of(arguments.root) : floor.leader;
  // Where the root is not its own domain's leader, that domain goes first.
  const Arguments within{.data = arguments.data, .root = source};
  if (source != floor.leader) co_await route.run(broadcast, split, floor.local, within);
  if (floor.leads()) {
    co_await descend(floor.across(), {.data = arguments.data, .root = root_domain}, route);
  }
  if (source == floor.leader) co_await route.run(broadcast, split, floor.local, within);
}

}  // namespace

namespace catalogue {
Algorithm broadcast_hierarchical() {
  return parts::hierarchical_algorithm(broadcast, parts::run_segments<descend>,
                                       "across hosts, then within them",
                                       "broadcast across + broadcast within");
}
}  // namespace catalogue

}  // namespace tutti
