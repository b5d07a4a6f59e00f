// Hierarchical gather: every host gathers its blocks at a leader, and the leaders at the root,
// which then gets one message a host at most.
//
// Cost: that of its phases.
// Source: Luo et al., "HAN: a hierarchical autotuned collective communication framework", Cluster
// 2020.
#include "algorithms/parts/hierarchical.hpp"

namespace tutti {
namespace {

using enum Collective;

Task descend(Channel channel, Arguments arguments, parts::Route route) {
  const parts::Split* split = route.split(channel.group());
  if (split == nullptr) {
    co_await route.run(gather, split, channel, arguments);
    co_return;
  }
  const parts::Floor floor{channel, *split, route, arguments.root};
  const parts::BlockTable local = floor.local_blocks(arguments.blocks);
  Arguments within{arguments.data, local.blocks(), floor.leader};
  if (!floor.leads()) {
    co_await route.run(gather, split, floor.local, within);
    co_return;
  }

  const bool at_root = channel.rank() == arguments.root;
  const Scratch held = channel.scratch(at_root ? 0 : within.blocks.total());
  within.data = at_root ? floor.domain_range(arguments.data, arguments.blocks) : held;
  const parts::BlockTable domains = floor.domain_blocks(arguments.blocks);
  const Arguments across{at_root ? arguments.data : held, domains.blocks(),
                         split->domain_of(arguments.root)};
  if (!at_root) co_await channel.copy(within.blocks.of(held, floor.leader), arguments.data);
  co_await route.run(gather, split, floor.local, within);
  co_await descend(floor.across(), across, route);
}

}  // namespace

namespace catalogue {
Algorithm gather_hierarchical() {
  return parts::hierarchical_algorithm(gather, parts::run_segments<descend>,
                                       "within hosts, then across them",
                                       "gather within + gather across");
}
}  // namespace catalogue

}  // namespace tutti
