// Pipelined tree: segments stream up a binary tree, so that all its levels work at once.
//
// Cost: with k segments, 2 log₂p (α + nβ/k) to fill the tree and 2nβ to stream, because an inner
// rank has two children. (p-1)k messages carry (p-1)n bytes. Keeps rank order.
// Source: Sanders, Speck and Träff, "Two-tree algorithms for full bandwidth broadcast, reduction
// and scan", Parallel Computing 2009.
#include <tutti/parts/binary_tree.hpp>
#include <tutti/parts/segments.hpp>

namespace tutti {
namespace {

Task run_pipelined_tree_reduce(Channel channel, Arguments arguments) {
  const parts::TreeNode node = parts::rooted_tree(channel.rank(), channel.size(), arguments.root);
  return parts::through_tree(channel, arguments, node, parts::tree_reduce);
}

}  // namespace

namespace catalogue {
Algorithm reduce_pipelined_tree() {
  return {
      .collective = Collective::reduce,
      .name = "pipelined-tree",
      .run = run_pipelined_tree_reduce,
      .summary = "segments stream up a binary tree",
      .traits = {.keeps_order = true, .reproducible = true},
      .parameters = {parts::segment_parameter()},
      .formula = "2 log₂p (α + nβ/k) + 2nβ",
      .cost = parts::tree_cost,
      .estimate = parts::estimate_tree,
      .open_mpi = {
          .name = "in-order_binary", .number = 6, .settings = {"segment=16KiB", "segment=128KiB"}}};
}
}  // namespace catalogue

}  // namespace tutti
