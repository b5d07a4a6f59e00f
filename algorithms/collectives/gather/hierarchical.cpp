// Hierarchical gather: every host gathers its blocks at a leader, and the leaders at the root,
// which then gets one message a host at most.
//
// Cost: that of its phases.
// Source: Luo et al., "HAN: a hierarchical autotuned collective communication framework", Cluster
// 2020.
#include "algorithms/collectives/parts/hierarchical.hpp"

namespace tutti {
namespace {

using enum Collective;

Task descend_gather(Channel channel, Arguments arguments, parts::SegmentPath path) {
  const detail::Split* split = path.split(channel.group());
  if (split == nullptr) {
    co_await path.run(gather, split, channel, arguments);
    co_return;
  }
  const parts::Level level{channel, *split, path, arguments.root};
  const parts::BlockTable local = level.local_blocks(arguments.blocks);
  Arguments within{arguments.data, local.blocks(), level.leader};
  if (!level.leads()) {
    co_await path.run(gather, split, level.local, within);
    co_return;
  }

  const bool at_root = channel.rank() == arguments.root;
  const Scratch held = channel.scratch(at_root ? 0 : within.blocks.total());
  within.data = at_root ? level.domain_range(arguments.data, arguments.blocks) : held;
  const parts::BlockTable domains = level.domain_blocks(arguments.blocks);
  const Arguments across{at_root ? arguments.data : held, domains.blocks(),
                         split->domain_of(arguments.root)};
  if (!at_root) co_await channel.copy(within.blocks.of(held, level.leader), arguments.data);
  co_await path.run(gather, split, level.local, within);
  co_await descend_gather(level.across(), across, path);
}

}  // namespace

namespace catalogue {
Algorithm gather_hierarchical() {
  return parts::hierarchical_algorithm(gather, parts::run_segments<descend_gather>,
                                       "within hosts, then across them",
                                       "gather within + gather across");
}
}  // namespace catalogue

}  // namespace tutti
