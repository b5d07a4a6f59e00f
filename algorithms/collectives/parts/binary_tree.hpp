// In-order binary trees: a rank's left subtree holds lower ranks and its right one higher ranks, so
// that left ∘ own ∘ right keeps operands in rank order.
//
//         3
//      1     5
//     0 2   4 6        Even ranks are leaves.
#pragma once

#include <tutti/algorithm.hpp>

namespace tutti::parts {

/// One rank's neighbours in a tree.
struct TreeNode {
  static constexpr Rank none = -1;
  Rank parent = none;
  Rank left = none;
  Rank right = none;
};

/// In the tree over ranks [first, last), whose top hangs from `parent`.
TreeNode in_order_tree(Rank rank, Rank first, Rank last, Rank parent = TreeNode::none);

/// In the tree over all ranks that has `root` at its top.
TreeNode rooted_tree(Rank rank, Rank ranks, Rank root);

/// In one of two trees over all ranks. The inner ranks of one are the leaves of its mirror image.
TreeNode double_tree(bool mirrored, Rank rank, Rank ranks);

/// Leaves the result in the top's `data`. Other ranks' `data` is only read.
Task tree_reduce(Channel channel, Slice data, TreeNode node);
Task tree_broadcast(Channel channel, Slice data, TreeNode node);
Task tree_allreduce(Channel channel, Slice data, TreeNode node);

/// Segments under way at once: enough to fill a deep tree, up and down.
inline constexpr unsigned tree_window = 16;

/// How many segments stream through a tree, by the `segment` parameter.
std::size_t tree_segments(const Choice& choice, std::size_t count, Bytes element_size, Rank ranks);

/// Streams the segments of `arguments.data` through `stage`, which is one of the three above.
Task through_tree(Channel channel, Arguments arguments, TreeNode node,
                  Task (*stage)(Channel, Slice, TreeNode));

/// The traffic of streaming a vector through a tree, one way.
Cost tree_cost(const Shape& shape, const Choice& choice);

}  // namespace tutti::parts
