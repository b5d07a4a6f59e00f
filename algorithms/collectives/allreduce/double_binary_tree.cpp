// Double binary tree: half of the vector streams up and down a tree, and the other half through its
// mirror image. The inner ranks of one are the leaves of the other, so all ranks carry one load.
//
//       3         2          With an odd count, the last rank sits on top of both trees.
//     1   5     0   4
//    0 2 4       1 3 5
//
// Cost: with k segments in all, 4 log₂p (α + nβ/k) + 2nβ. 2(p-1)k messages carry 2(p-1)n bytes.
// Keeps rank order, but which tree an element takes depends on the count.
// Source: Sanders, Speck and Träff, "Two-tree algorithms for full bandwidth broadcast, reduction
// and scan", Parallel Computing 2009.
#include <tutti/parts/binary_tree.hpp>
#include <tutti/parts/cost.hpp>
#include <tutti/parts/segments.hpp>

namespace tutti {
namespace {

using parts::TreeNode;

std::size_t segments_per_tree(const Choice& choice, std::size_t count, Bytes element_size,
                              Rank ranks) {
  return (parts::tree_segments(choice, count, element_size, ranks) + 1) / 2;
}

Task run_double_binary_tree_allreduce(Channel channel, Arguments arguments) {
  const std::size_t segments = segments_per_tree(*arguments.choice, arguments.data.count,
                                                 channel.element_size(), channel.size());
  return in_window(channel, 2, std::min(2U, channel.lanes()), [=](Channel half, std::size_t tree) {
    const TreeNode node = parts::double_tree(tree == 1, half.rank(), half.size());
    return parts::in_segments(
        half, arguments.data.part(tree, 2), segments, parts::tree_window,
        [node](Channel lane, Slice segment) { return parts::tree_allreduce(lane, segment, node); });
  });
}

Cost double_binary_tree_allreduce_cost(const Shape& shape, const Choice& choice) {
  const std::size_t segments =
      segments_per_tree(choice, shape.count, shape.element_size, shape.ranks());
  const double edges = shape.ranks() - 1;
  return parts::traffic(shape, 4 * edges * static_cast<double>(segments), 2 * edges);
}

std::optional<Estimate> estimate_allreduce_double_binary_tree(const Estimator& on,
                                                              const Choice& choice) {
  return parts::tree_allreduce_estimate(
      on, 2, segments_per_tree(choice, on.shape().count, on.shape().element_size, on.ranks()));
}

}  // namespace

namespace catalogue {
Algorithm allreduce_double_binary_tree() {
  return {.collective = Collective::allreduce,
          .name = "double-binary-tree",
          .run = run_double_binary_tree_allreduce,
          .summary = "two mirrored trees stream half of the vector each",
          .traits = {.keeps_order = true},
          .parameters = {parts::segment_parameter()},
          .formula = "4 log₂p (α + nβ/k) + 2nβ",
          .cost = double_binary_tree_allreduce_cost,
          .estimate = estimate_allreduce_double_binary_tree};
}
}  // namespace catalogue

}  // namespace tutti
