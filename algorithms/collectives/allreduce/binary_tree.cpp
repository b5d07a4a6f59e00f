// Binary tree: segments stream up an in-order tree, gaining contributions, and back down. While
// one segment climbs, earlier ones descend.
//
// Cost: with k segments, at most 4⌊log₂p⌋ (α + nβ/k) to fill the tree and 3nβ to stream, because an
// inner rank has three neighbours. 2(p-1)k messages carry 2(p-1)n bytes. Keeps rank order.
// Source: folklore; Sanders, Speck and Träff analyse it in "Two-tree algorithms for full bandwidth
// broadcast, reduction and scan", Parallel Computing 2009.
#include <tutti/parts/binary_tree.hpp>
#include <tutti/parts/segments.hpp>

namespace tutti {
namespace {

Task run_binary_tree_allreduce(Channel channel, Arguments arguments) {
  const parts::TreeNode node = parts::in_order_tree(channel.rank(), 0, channel.size());
  return parts::through_tree(channel, arguments, node, parts::tree_allreduce);
}

Cost binary_tree_allreduce_cost(const Shape& shape, const Choice& choice) {
  return 2 * parts::tree_cost(shape, choice);
}

std::optional<Estimate> estimate_allreduce_binary_tree(const Estimator& on, const Choice& choice) {
  return parts::tree_allreduce_estimate(
      on, 1, parts::tree_segments(choice, on.shape().count, on.shape().element_size, on.ranks()));
}

}  // namespace

namespace catalogue {
Algorithm allreduce_binary_tree() {
  return {.collective = Collective::allreduce,
          .name = "binary-tree",
          .run = run_binary_tree_allreduce,
          .summary = "segments stream up a tree and back down",
          .traits = {.keeps_order = true, .reproducible = true},
          .parameters = {parts::segment_parameter()},
          .formula = "4 log₂p (α + nβ/k) + 3nβ",
          .cost = binary_tree_allreduce_cost,
          .estimate = estimate_allreduce_binary_tree};
}
}  // namespace catalogue

}  // namespace tutti
