// Hierarchical reduce-scatter: every host reduces to a leader, the leaders reduce-scatter, and each
// scatters its host's blocks. With `leaders=all`, segments are distributed over a host's ranks.
//
// Cost: that of its phases. Each block leaves each host once. Operands are reordered.
// Source: Luo et al., "HAN: a hierarchical autotuned collective communication framework", Cluster
// 2020.
#include "algorithms/collectives/parts/hierarchical.hpp"

namespace tutti {
namespace {

using enum Collective;

Task descend_reduce_scatter(Channel channel, Arguments arguments, parts::SegmentPath path) {
  const detail::Split* split = path.split(channel.group());
  if (split == nullptr) {
    co_await path.run(reduce_scatter, split, channel, arguments);
    co_return;
  }
  const parts::Level level{channel, *split, path, arguments.root};
  const Slice data = arguments.data;
  const parts::BlockTable local = level.local_blocks(arguments.blocks);
  Arguments within{arguments.blocks.of(data, channel.rank()), local.blocks(), level.leader};
  if (level.leads()) within.data = level.domain_range(data, arguments.blocks);

  co_await path.run(reduce, split, level.local, {.data = data, .root = level.leader});
  if (level.leads()) {
    const parts::BlockTable domains = level.domain_blocks(arguments.blocks);
    co_await descend_reduce_scatter(level.across(), {data, domains.blocks()}, path);
  }
  co_await path.run(scatter, split, level.local, within);
}

}  // namespace

namespace catalogue {
Algorithm reduce_scatter_hierarchical() {
  return parts::hierarchical_algorithm(
      reduce_scatter, parts::run_segments<descend_reduce_scatter>,
      "reduce within hosts, reduce-scatter across them, scatter within",
      "reduce + reduce-scatter across + scatter");
}
}  // namespace catalogue

}  // namespace tutti
