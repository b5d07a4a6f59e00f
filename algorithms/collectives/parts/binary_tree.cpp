#include <tutti/parts/binary_tree.hpp>
#include <tutti/parts/cost.hpp>
#include <tutti/parts/segments.hpp>

namespace tutti::parts {
namespace {

constexpr Rank none = TreeNode::none;

// The left subtree is complete, so leaves and inner nodes alternate.
Rank top_of(Rank first, Rank last) {
  if (first == last) return none;
  return first + static_cast<Rank>(std::bit_floor(static_cast<unsigned>(last - first))) - 1;
}

Task reduce_in_place(Channel channel, Slice data, TreeNode node) {
  if (node.left != none) co_await channel.recv_combine(node.left, data, Order::incoming_first);
  if (node.right != none) co_await channel.recv_combine(node.right, data, Order::local_first);
  if (node.parent != none) co_await channel.send(node.parent, data);
}

// An inner node below the top always has a left child.
Task reduce_in_scratch(Channel channel, Slice data, TreeNode node) {
  const Scratch partial = channel.scratch(data.count);
  co_await channel.recv(node.left, partial);
  co_await channel.combine(partial, partial, data);
  node.left = none;
  co_await reduce_in_place(channel, partial, node);
}

}  // namespace

TreeNode in_order_tree(Rank rank, Rank first, Rank last, Rank parent) {
  const Rank top = top_of(first, last);
  if (rank < top) return in_order_tree(rank, first, top, top);
  if (rank > top) return in_order_tree(rank, top + 1, last, top);
  return {parent, top_of(first, top), top_of(top + 1, last)};
}

TreeNode rooted_tree(Rank rank, Rank ranks, Rank root) {
  if (rank < root) return in_order_tree(rank, 0, root, root);
  if (rank > root) return in_order_tree(rank, root + 1, ranks, root);
  return {none, top_of(0, root), top_of(root + 1, ranks)};
}

// Both trees are in-order, because mirroring also swaps left and right.
TreeNode double_tree(bool mirrored, Rank rank, Rank ranks) {
  const Rank even = ranks - (ranks % 2);
  const auto mirror = [&](Rank other) {
    return other >= 0 && other < even ? even - 1 - other : other;
  };
  const Rank place = mirrored ? mirror(rank) : rank;
  const TreeNode node =
      even == ranks ? in_order_tree(place, 0, ranks) : rooted_tree(place, ranks, even);
  if (!mirrored) return node;
  if (rank == even) return {.left = mirror(node.left)};
  return {mirror(node.parent), mirror(node.right), mirror(node.left)};
}

Task tree_reduce(NestedChannel channel, Slice data, TreeNode node) {
  if (node.parent == none || node.left == none) return reduce_in_place(channel, data, node);
  return reduce_in_scratch(channel, data, node);
}

Task tree_broadcast(NestedChannel channel, Slice data, TreeNode node) {
  if (node.parent != none) co_await channel.recv(node.parent, data);
  Request left;
  if (node.left != none) left = channel.send(node.left, data);
  if (node.right != none) co_await channel.send(node.right, data);
  co_await left;
}

Task tree_allreduce(NestedChannel channel, Slice data, TreeNode node) {
  co_await reduce_in_place(channel, data, node);
  co_await tree_broadcast(channel, data, node);
}

std::size_t tree_segments(const Choice& choice, std::size_t count, Bytes element_size, Rank ranks) {
  // Even two ranks gain from segments, because one is combined while the next travels.
  return pipeline_segments(choice, count, element_size, doublings(ranks) + 1);
}

Task through_tree(NestedChannel channel, Arguments arguments, TreeNode node,
                  Task (*stage)(NestedChannel, Slice, TreeNode)) {
  const std::size_t segments = tree_segments(*arguments.choice, arguments.data.count,
                                             channel.element_size(), channel.size());
  return in_segments(channel, arguments.data, segments, tree_window,
                     [=](Channel lane, Slice segment) { return stage(lane, segment, node); });
}

Cost tree_cost(const Shape& shape, const Choice& choice) {
  const double edges = shape.ranks() - 1;
  const std::size_t segments =
      tree_segments(choice, shape.count, shape.element_size, shape.ranks());
  return traffic(shape, edges * static_cast<double>(segments), edges);
}

Estimate tree_allreduce_estimate(const Estimator& on, int trees, std::size_t segments) {
  const auto list = [](const Group& group, int count, std::vector<Flow>& flows) {
    for (int tree = 0; tree < count; ++tree) {
      const auto node_of = [&](Rank rank) {
        return count == 1 ? in_order_tree(rank, 0, group.size())
                          : double_tree(tree == 1, rank, group.size());
      };
      for_each_edge(group.size(), node_of, [&](Rank child, Rank parent, int depth) {
        flows.push_back({child, parent, 1.0 / count, -depth});
        flows.push_back(
            {.from = parent, .to = child, .share = 1.0 / count, .round = depth, .combines = false});
      });
    }
  };
  const auto count = static_cast<double>(segments);
  // A leaf's segment keeps its place in the window until it has come back.
  const Estimate one = on.rounds({list, trees}, on.bytes() / count, Receipt::combines);
  Estimate all = one.pipelined(count, tree_window);
  // The first window starts at once, and so its ways up and down overlap only in part.
  all.time += (std::min<double>(count - 1, tree_window) / 3) * one.bottleneck();
  return all;
}

std::optional<Estimate> estimate_tree(const Estimator& on, const Choice& choice) {
  const auto list = [](const Group& group, Rank root, int up, std::vector<Flow>& flows) {
    for_each_edge(
        group.size(), [&](Rank rank) { return rooted_tree(rank, group.size(), root); },
        [&](Rank child, Rank parent, int depth) {
          flows.push_back(up != 0 ? Flow{child, parent, 1, -depth} : Flow{parent, child, 1, depth});
        });
  };
  const Shape& shape = on.shape();
  const auto count =
      static_cast<double>(tree_segments(choice, shape.count, shape.element_size, on.ranks()));
  return on
      .rounds({.argument = reduces(shape.collective) ? 1 : 0, .list_from = list},
              on.bytes() / count, receipt_of(on))
      .pipelined(count);
}

}  // namespace tutti::parts
