// In-order binary trees: a rank's left subtree holds lower ranks and its right one higher ranks, so
// that left ∘ own ∘ right keeps operands in rank order.
//
//         3
//      1     5
//     0 2   4 6        Even ranks are leaves.
#pragma once

#include <tutti/estimate.hpp>
#include <vector>

namespace tutti::parts {

/// One rank's neighbours in a tree.
struct TreeNode {
  static constexpr Rank none = -1;
  Rank parent = none;
  Rank left = none;
  Rank right = none;
};

/// Returns `rank`'s node in the tree over ranks [first, last), whose top has the parent `parent`.
TreeNode in_order_tree(Rank rank, Rank first, Rank last, Rank parent = TreeNode::none);

/// Returns `rank`'s node in the tree over all ranks that has `root` at its top.
TreeNode rooted_tree(Rank rank, Rank ranks, Rank root);

/// Returns `rank`'s node in one tree of a double binary tree. The inner ranks of one tree are the
/// leaves of its mirror image.
TreeNode double_tree(bool mirrored, Rank rank, Rank ranks);

/// Leaves the result in the top's `data`. Other ranks' `data` is only read.
Task tree_reduce(NestedChannel channel, Slice data, TreeNode node);
Task tree_broadcast(NestedChannel channel, Slice data, TreeNode node);
Task tree_allreduce(NestedChannel channel, Slice data, TreeNode node);

/// The number of segments in flight, which is enough to fill a deep tree in both directions.
inline constexpr unsigned tree_window = 16;

/// How many segments stream through a tree, by the `segment` parameter.
std::size_t tree_segments(const Choice& choice, std::size_t count, Bytes element_size, Rank ranks);

/// Streams the segments of `arguments.data` through `stage`, which is one of the three above.
Task through_tree(NestedChannel channel, Arguments arguments, TreeNode node,
                  Task (*stage)(NestedChannel, Slice, TreeNode));

/// The traffic of streaming a vector through a tree, one way.
Cost tree_cost(const Shape& shape, const Choice& choice);

/// Calls `visit(child, parent, depth of the child)` for each edge of the tree whose nodes
/// `node_of(rank)` returns.
template <class NodeOf, class Visit>
void for_each_edge(Rank ranks, NodeOf node_of, Visit visit) {
  Rank top = ranks - 1;
  while (node_of(top).parent != TreeNode::none) top = node_of(top).parent;
  for (std::vector<std::pair<Rank, int>> unseen{{top, 0}}; !unseen.empty();) {
    const auto [parent, depth] = unseen.back();
    unseen.pop_back();
    const TreeNode node = node_of(parent);
    for (const Rank child : {node.left, node.right}) {
      if (child == TreeNode::none) continue;
      visit(child, parent, depth + 1);
      unseen.emplace_back(child, depth + 1);
    }
  }
}

/// Estimates an allreduce that streams `segments` through one or two trees. Two trees each carry
/// half of every segment.
Estimate tree_allreduce_estimate(const Estimator& on, int trees, std::size_t segments);
/// Estimates a reduce or a broadcast through one tree.
std::optional<Estimate> estimate_tree(const Estimator& on, const Choice& choice);

}  // namespace tutti::parts
