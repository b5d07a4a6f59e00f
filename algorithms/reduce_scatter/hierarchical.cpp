// Hierarchical reduce-scatter: every host reduces to a leader, the leaders reduce-scatter, and each
// scatters its host's blocks. With `leaders=all`, segments are dealt over a host's ranks.
//
// Cost: that of its phases. Each block leaves each host once. Operands are reordered.
// Source: Luo et al., "HAN: a hierarchical autotuned collective communication framework", Cluster
// 2020.
#include "algorithms/parts/hierarchical.hpp"

namespace tutti {
namespace {

using enum Collective;

Task descend(Channel channel, Arguments arguments, parts::Route route) {
  const parts::Split* split = route.split(channel.group());
  if (split == nullptr) {
    co_await route.run(reduce_scatter, split, channel, arguments);
    co_return;
  }
  const parts::Floor floor{channel, *split, route, arguments.root};
  const Slice data = arguments.data;
  const parts::BlockTable local = floor.local_blocks(arguments.blocks);
  Arguments within{arguments.blocks.of(data, channel.rank()), local.blocks(), floor.leader};
  if (floor.leads()) within.data = floor.domain_range(data, arguments.blocks);

  co_await route.run(reduce, split, floor.local, {.data = data, .root = floor.leader});
  if (floor.leads()) {
    const parts::BlockTable domains = floor.domain_blocks(arguments.blocks);
    co_await descend(floor.across(), {data, domains.blocks()}, route);
  }
  co_await route.run(scatter, split, floor.local, within);
}

}  // namespace

namespace catalogue {
Algorithm reduce_scatter_hierarchical() {
  return parts::hierarchical_algorithm(
      reduce_scatter, parts::run_segments<descend>,
      "reduce within hosts, reduce-scatter across them, scatter within",
      "reduce + reduce-scatter across + scatter");
}
}  // namespace catalogue

}  // namespace tutti
