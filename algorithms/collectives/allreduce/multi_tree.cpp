// Multi-tree allreduce. In each of c channels a segment is reduced along a chain to one rank of its
// GPU domain, goes up and down a binary tree of those ranks, and comes back along a chain. Segments
// alternate between a tree and its mirror image, and each channel has another adapter.
//
//   domain 0   1 → 2 → 3 → 0 ⇄ tree ⇄ 4 ← 7 ← 6 ← 5   domain 1
//
// Cost: with k segments in all and h domains of l ranks, 2(l - 1 + 2 log₂h)(α + nβ/k) + 2nβ/c,
// where β is that of one adapter; on two domains the last term is half of that. Operands are
// reordered.
// Source: Hu et al., "Demystifying NCCL: an in-depth analysis of GPU communication protocols and
// algorithms", 2025.
#include "algorithms/collectives/parts/binary_tree.hpp"
#include "algorithms/collectives/parts/channels.hpp"
#include "algorithms/collectives/parts/segments.hpp"

namespace tutti {
namespace {

using parts::TreeNode;

// A rank waits for a segment's whole way up and down, so enough must be under way to fill it.
constexpr unsigned multi_tree_window = 64;

struct TreeChannel {
  TreeNode up;    // in the chain towards the tree
  TreeNode down;  // and in that back
  std::array<TreeNode, 2> trees;
};

TreeNode chain_node(const parts::Channels& channels, int channel, Rank rank, bool mirrored) {
  const Rank domain = channels.domain_of(rank);
  const auto at = [&](Rank step) {
    const bool inside = step >= 0 && step < channels.size_of(domain);
    return inside ? channels.visit(channel, domain, step, mirrored) : TreeNode::none;
  };
  Rank step = 0;
  while (at(step) != rank) ++step;
  return {.parent = at(step - 1), .left = at(step + 1)};
}

TreeChannel tree_channel(const parts::Channels& channels, int channel, Rank rank) {
  // Mirrored, the way up uses the links in the direction of the way down, and each only once.
  TreeChannel own{
      chain_node(channels, channel, rank, true), chain_node(channels, channel, rank, false), {}};
  if (own.up.parent != TreeNode::none) return own;
  const auto head_of = [&](Rank domain) {
    return domain == TreeNode::none ? domain : channels.visit(channel, domain, 0);
  };
  for (const bool mirrored : {false, true}) {
    const TreeNode node =
        parts::double_tree(mirrored, channels.domain_of(rank), channels.domains());
    own.trees[mirrored ? 1 : 0] = {head_of(node.parent), head_of(node.left), head_of(node.right)};
  }
  return own;
}

Task up_across_and_down(Channel lane, Slice segment, TreeNode up, TreeNode tree, TreeNode down) {
  if (up.left != TreeNode::none) co_await lane.recv_combine(up.left, segment, Order::local_first);
  if (up.parent != TreeNode::none) {
    co_await lane.send(up.parent, segment);
  } else {
    co_await parts::tree_allreduce(lane, segment, tree);
  }
  co_await parts::tree_broadcast(lane, segment, down);
}

// Within one domain there is no adapter to share out, but each chain leaves one link idle.
int tree_channels(const parts::Channels& channels, const Choice& choice) {
  const bool fills_domain = channels.domains() == 1 && choice.number("channels") == 0;
  return fills_domain ? std::min(channels.largest(), parts::max_channels / 4)
                      : channels.count(choice);
}

// An even number loads both trees alike.
std::size_t segments_a_channel(const parts::Channels& channels, const Choice& choice,
                               std::size_t count, Bytes element_size) {
  const int depth = 2 * (channels.largest() - 1 + parts::doublings(channels.domains()));
  const std::size_t longest = Blocks{count, tree_channels(channels, choice)}.count(0);
  const std::size_t segments = parts::pipeline_segments(choice, longest, element_size, depth);
  return segments == 1 ? 1 : segments + (segments % 2);
}

Task run_multi_tree_allreduce(Channel channel, Arguments arguments) {
  const parts::Channels* channels = &parts::Channels::of(channel.group());
  const int count = tree_channels(*channels, *arguments.choice);
  const std::size_t segments = segments_a_channel(*channels, *arguments.choice,
                                                  arguments.data.count, channel.element_size());
  const std::size_t length = pipeline_length(channel, segments, 2);
  return in_window(channel, count, channel.lanes(), [=](Channel all, std::size_t share) {
    const auto index = static_cast<int>(share);
    const TreeChannel own = tree_channel(*channels, index, all.rank());
    const Slice data = arguments.data.part(share, count);
    const int adapter = channels->adapter(index, count, channels->domain_of(all.rank()), 0);
    return in_window(all.via(adapter), length, std::min(multi_tree_window, all.lanes()),
                     [=](Channel lane, std::size_t i) {
                       return up_across_and_down(lane, data.part(i, segments), own.up,
                                                 own.trees[(share + i) % 2], own.down);
                     });
  });
}

Cost multi_tree_allreduce_cost(const Shape& shape, const Choice& choice) {
  const parts::Channels& channels = parts::Channels::of(*shape.group);
  const std::size_t segments =
      tree_channels(channels, choice) *
      segments_a_channel(channels, choice, shape.count, shape.element_size);
  const double edges = 2 * (shape.ranks() - 1.0);
  return parts::traffic(shape, edges * static_cast<double>(segments), edges);
}

}  // namespace

namespace catalogue {

Algorithm allreduce_multi_tree() {
  return {.collective = Collective::allreduce,
          .name = "multi-tree",
          .run = run_multi_tree_allreduce,
          .summary = "for each channel, chains within hosts and two trees across them",
          .parameters = {parts::segment_parameter(), parts::channels_parameter()},
          .formula = "2(l - 1 + 2 log₂(p/l))(α + nβ/k) + 2nβ/c",
          .cost = multi_tree_allreduce_cost};
}

}  // namespace catalogue
}  // namespace tutti
