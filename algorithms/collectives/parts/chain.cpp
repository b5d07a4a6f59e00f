#include <tutti/parts/chain.hpp>

namespace tutti::parts {

Task through_chain(NestedChannel channel, Ring ring, Rank root, Slice data, std::size_t segments,
                   Stage stage) {
  TreeNode node;
  if (channel.rank() != root) node.parent = ring.previous();
  if (ring.next() != root) node.left = ring.next();
  return in_segments(channel, data, segments, tree_window,
                     [=](Channel lane, Slice segment) { return stage(lane, segment, node); });
}

}  // namespace tutti::parts
