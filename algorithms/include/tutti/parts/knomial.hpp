// K-nomial trees; radix 2 gives the binomial one. The ranks are divided into `radix` runs, and each
// run again, down to single ranks. A run is headed by the root if it holds it, else by its lowest
// rank:
//
//   root 5    [0 1 2 3] [4 5 6 7]      5 → 0
//             [0 1][2 3][4 5][6 7]     0 → 2   5 → 6
//                                      0 → 1   2 → 3   5 → 4   6 → 7
//
// So a subtree's blocks are adjacent and its operands in rank order, whatever the root. The
// binomial tree's runs are those of recursive doubling with folding, so both give the same bits.
#pragma once

#include <tutti/estimate.hpp>

namespace tutti::parts {

/// The ranks [first, last) of a subtree, and the rank at its top.
struct Subtree {
  Rank head, first, last;
};

struct KnomialNode {
  KnomialNode(Rank rank, Rank ranks, Rank root, Rank radix = 2);

  Rank parent = -1;
  Subtree own;
  std::vector<Subtree> children;  ///< largest first
};

Task knomial_broadcast(NestedChannel channel, Slice data, Rank root, Rank radix);

/// `held` has room for the blocks of this rank's subtree, and no others.
Task binomial_gather(NestedChannel channel, const KnomialNode* node, Slice held, Blocks blocks);
Task binomial_scatter(NestedChannel channel, const KnomialNode* node, Slice held, Blocks blocks);

/// Where the blocks of `subtree` lie in what `node` holds.
inline Slice blocks_within(const KnomialNode& node, Slice held, Blocks blocks, Subtree subtree) {
  return held.sub(blocks.offset(subtree.first) - blocks.offset(node.own.first),
                  blocks.offset(subtree.last) - blocks.offset(subtree.first));
}

/// The traffic of binomial_gather or binomial_scatter.
Cost binomial_gather_cost(const Shape& shape);

/// Estimates sending the whole vector down the tree, or up it for a reduce.
Estimate knomial_estimate(const Estimator& on, std::size_t radix);
/// Estimates sending each subtree's blocks up the binomial tree, or down it.
Estimate binomial_blocks_estimate(const Estimator& on, bool up);

}  // namespace tutti::parts
