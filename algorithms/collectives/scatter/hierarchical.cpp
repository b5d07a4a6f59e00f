// Hierarchical scatter: the root scatters to a leader on every host, in one message a host at most,
// and the leaders within their hosts.
//
// Cost: that of its phases.
// Source: Luo et al., "HAN: a hierarchical autotuned collective communication framework", Cluster
// 2020.
#include "algorithms/collectives/parts/hierarchical.hpp"

namespace tutti {
namespace {

using enum Collective;

Task descend_scatter(Channel channel, Arguments arguments, parts::SegmentPath path) {
  const detail::Split* split = path.split(channel.group());
  if (split == nullptr) {
    co_await path.run(scatter, split, channel, arguments);
    co_return;
  }
  const parts::Level level{channel, *split, path, arguments.root};
  const parts::BlockTable local = level.local_blocks(arguments.blocks);
  Arguments within{arguments.data, local.blocks(), level.leader};
  if (!level.leads()) {
    co_await path.run(scatter, split, level.local, within);
    co_return;
  }

  const bool at_root = channel.rank() == arguments.root;
  const Scratch held = channel.scratch(at_root ? 0 : within.blocks.total());
  within.data = at_root ? level.domain_range(arguments.data, arguments.blocks) : held;
  const parts::BlockTable domains = level.domain_blocks(arguments.blocks);
  const Arguments across{at_root ? arguments.data : held, domains.blocks(),
                         split->domain_of(arguments.root)};
  co_await descend_scatter(level.across(), across, path);
  co_await path.run(scatter, split, level.local, within);
  if (!at_root) co_await channel.copy(arguments.data, within.blocks.of(held, level.leader));
}

}  // namespace

namespace catalogue {
Algorithm scatter_hierarchical() {
  return parts::hierarchical_algorithm(scatter, parts::run_segments<descend_scatter>,
                                       "across hosts, then within them",
                                       "scatter across + scatter within");
}
}  // namespace catalogue

}  // namespace tutti
