// A ring cut open just before the root: the tree in which every rank has one child.
#pragma once

#include "algorithms/collectives/parts/binary_tree.hpp"
#include "algorithms/collectives/parts/ring.hpp"
#include "algorithms/collectives/parts/segments.hpp"

namespace tutti::parts {

/// Streams the vector's segments through `stage`, which is tree_broadcast or tree_reduce.
inline Task through_chain(Channel channel, Arguments arguments,
                          Task (*stage)(Channel, Slice, TreeNode)) {
  const Ring ring{channel, *arguments.choice};
  TreeNode node;
  if (channel.rank() != arguments.root) node.parent = ring.previous();
  if (ring.next() != arguments.root) node.left = ring.next();
  const std::size_t segments = pipeline_segments(*arguments.choice, arguments.data.count,
                                                 channel.element_size(), channel.size());
  return in_segments(channel, arguments.data, segments, tree_window,
                     [=](Channel lane, Slice segment) { return stage(lane, segment, node); });
}

inline Cost chain_cost(const Shape& shape, const Choice& choice) {
  const double edges = shape.ranks() - 1;
  const std::size_t segments =
      pipeline_segments(choice, shape.count, shape.element_size, shape.ranks());
  return traffic(shape, edges * static_cast<double>(segments), edges);
}

}  // namespace tutti::parts
