// Hierarchical reduce: every host reduces to a leader, and the leaders to the root's host. With
// `leaders=all`, segments are distributed over a host's ranks, which then share the combining.
//
// Cost: that of its phases. Operands are reordered.
// Source: Luo et al., "HAN: a hierarchical autotuned collective communication framework", Cluster
// 2020.
#include "algorithms/collectives/parts/hierarchical.hpp"

namespace tutti {
namespace {

using enum Collective;

Task descend_reduce(Channel channel, Arguments arguments, parts::SegmentPath path) {
  const detail::Split* split = path.split(channel.group());
  if (split == nullptr) {
    co_await path.run(reduce, split, channel, arguments);
    co_return;
  }
  const parts::Level level{channel, *split, path, arguments.root};

  const Rank root_domain = split->domain_of(arguments.root);
  const Rank sink = level.domain == root_domain ? split->index_of(arguments.root) : level.leader;
  Slice partial = arguments.data;
  Scratch writable;
  if (level.leads() && channel.rank() != arguments.root) {
    writable = channel.scratch(partial.count);
    co_await channel.copy(writable, partial);
    partial = writable;
  }
  // Where the root is not its own domain's leader, that domain goes last.
  const Arguments within{.data = partial, .root = sink};
  if (sink == level.leader) co_await path.run(reduce, split, level.local, within);
  if (level.leads())
    co_await descend_reduce(level.across(), {.data = partial, .root = root_domain}, path);
  if (sink != level.leader) co_await path.run(reduce, split, level.local, within);
}

}  // namespace

namespace catalogue {
Algorithm reduce_hierarchical() {
  return parts::hierarchical_algorithm(reduce, parts::run_segments<descend_reduce>,
                                       "within hosts, then across them",
                                       "reduce within + reduce across");
}
}  // namespace catalogue

}  // namespace tutti
