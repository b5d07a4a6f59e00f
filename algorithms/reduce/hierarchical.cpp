// Hierarchical reduce: every host reduces to a leader, and the leaders to the root's host. With
// `leaders=all`, segments are dealt over a host's ranks, which then share the combining.
//
// Cost: that of its phases. Operands are reordered.
// Source: Luo et al., "HAN: a hierarchical autotuned collective communication framework", Cluster
// 2020.
#include "algorithms/parts/hierarchical.hpp"

namespace tutti {
namespace {

using enum Collective;

Task descend(Channel channel, Arguments arguments, parts::Route route) {
  const parts::Split* split = route.split(channel.group());
  if (split == nullptr) {
    co_await route.run(reduce, split, channel, arguments);
    co_return;
  }
  const parts::Floor floor{channel, *split, route, arguments.root};

  const Rank root_domain = split->domain_of(arguments.root);
  const Rank sink = floor.domain == root_domain ? split->index_of(arguments.root) : floor.leader;
  Slice partial = arguments.data;
  Scratch writable;
  if (floor.leads() && channel.rank() != arguments.root) {
    writable = channel.scratch(partial.count);
    co_await channel.copy(writable, partial);
    partial = writable;
  }
  // Where the root is not its own domain's leader, that domain goes last.
  const Arguments within{.data = partial, .root = sink};
  if (sink == floor.leader) co_await route.run(reduce, split, floor.local, within);
  if (floor.leads())
    co_await descend(floor.across(), {.data = partial, .root = root_domain}, route);
  if (sink != floor.leader) co_await route.run(reduce, split, floor.local, within);
}

}  // namespace

namespace catalogue {
Algorithm reduce_hierarchical() {
  return parts::hierarchical_algorithm(reduce, parts::run_segments<descend>,
                                       "within hosts, then across them",
                                       "reduce within + reduce across");
}
}  // namespace catalogue

}  // namespace tutti
