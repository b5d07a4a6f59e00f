// A chain: a ring that is cut just before the root, so a tree in which each rank has one child.
#pragma once

#include <tutti/parts/binary_tree.hpp>
#include <tutti/parts/ring.hpp>
#include <tutti/parts/segments.hpp>

namespace tutti::parts {

/// tree_broadcast or tree_reduce.
using Stage = Task (*)(NestedChannel, Slice, TreeNode);

/// Streams `data` through `stage` in `segments`.
Task through_chain(NestedChannel channel, Ring ring, Rank root, Slice data, std::size_t segments,
                   Stage stage);

/// Streams the whole vector through `stage`, as the parameters `order` and `segment` say.
inline Task through_chain(NestedChannel channel, Arguments arguments, Stage stage) {
  const std::size_t segments = pipeline_segments(*arguments.choice, arguments.data.count,
                                                 channel.element_size(), channel.size());
  return through_chain(channel, {channel, *arguments.choice}, arguments.root, arguments.data,
                       segments, stage);
}

inline Cost chain_cost(const Shape& shape, const Choice& choice) {
  const double edges = shape.ranks() - 1;
  const std::size_t segments =
      pipeline_segments(choice, shape.count, shape.element_size, shape.ranks());
  return traffic(shape, edges * static_cast<double>(segments), edges);
}

inline Estimate chain_estimate(const Estimator& on, Pattern rings, std::size_t segments) {
  const auto count = static_cast<double>(segments);
  return on.chain(rings, on.bytes() / count, receipt_of(on)).pipelined(count);
}

inline std::optional<Estimate> estimate_chain(const Estimator& on, const Choice& choice) {
  return chain_estimate(
      on, ring_pattern(on.group(), choice, reduces(on.shape().collective)),
      pipeline_segments(choice, on.shape().count, on.shape().element_size, on.ranks()));
}

}  // namespace tutti::parts
