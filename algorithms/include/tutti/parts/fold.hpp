// Extends an algorithm for 2ⁿ ranks to any count. With r ranks too many, each of the first r odd
// ranks sends its data to its left neighbour, idles, and gets its result. Rank order is kept.
//
//   6 ranks   0←1  2←3  4  5      4 stay
#pragma once

#include <bit>
#include <tutti/algorithm.hpp>
#include <tutti/parts/cost.hpp>
#include <vector>

namespace tutti::parts {

/// The number of ranks that stay after folding: the largest power of two up to `ranks`.
inline Rank folded_size(Rank ranks) {
  return static_cast<Rank>(std::bit_floor(static_cast<unsigned>(ranks)));
}

/// Whether `rank` sends its data to a neighbour, or receives a neighbour's.
inline bool is_paired(Rank rank, Rank ranks) { return rank < 2 * (ranks - folded_size(ranks)); }

/// Converts an index among the ranks that stay to the original rank.
inline Rank unfolded(Rank stayer, Rank ranks) {
  return stayer + std::min(stayer, ranks - folded_size(ranks));
}

/// The channel among the ranks that stay.
Channel among_stayers(Channel channel);

/// A vector's blocks as the ranks that stay see them: a pair's two blocks are one.
struct FoldedVector {
  Slice data;
  Blocks blocks;

  Slice range(Rank first, Rank count) const {
    return blocks.range(data, unfolded(first, blocks.size()),
                        unfolded(first + count, blocks.size()));
  }
};

Task fold_uneven(Channel channel, Slice data, Task (*core)(Channel, Slice));

/// These fold the ranks, run `core` among those that stay, and send back the results.
inline Task folded(NestedChannel channel, Slice data, Task (*core)(Channel, Slice)) {
  if (folded_size(channel.size()) == channel.size()) return core(channel, data);
  return fold_uneven(channel, data, core);
}
Task folded_reduce_scatter(NestedChannel channel, FoldedVector vector,
                           Task (*core)(Channel, FoldedVector));

/// The traffic that folding adds to an allreduce.
inline Cost fold_cost(const Shape& shape) {
  const double messages = 2.0 * (shape.ranks() - folded_size(shape.ranks()));
  return traffic(shape, messages, messages);
}

/// The traffic of a reduce-scatter by halving, folding included.
inline Cost halving_cost(const Shape& shape) {
  const Rank stayers = folded_size(shape.ranks());
  const double pairs = shape.ranks() - stayers;
  return traffic(shape, 1.0 * stayers * doublings(stayers), stayers - 1) +
         traffic(shape, 2 * pairs, pairs + (pairs / shape.ranks()));
}

/// Lists steps among the ranks that stay, each with `factor` times the share of the one before.
template <class PeerOf>
void list_folded_steps(const Group& group, std::vector<Flow>& flows, double share, double factor,
                       PeerOf peer_of) {
  const Rank stayers = folded_size(group.size());
  for (int step = 0; step < doublings(stayers); ++step, share *= factor) {
    for (Rank i = 0; i < stayers; ++i)
      flows.push_back(
          {unfolded(i, group.size()), unfolded(peer_of(i, step), group.size()), share, step});
  }
}

/// A flow of the blocks that FoldedVector::range(first, count) names, between ranks that stay.
inline Flow folded_flow(Rank ranks, Rank from, Rank to, Rank first, Rank count, int round) {
  const double blocks = unfolded(first + count, ranks) - unfolded(first, ranks);
  return {unfolded(from, ranks), unfolded(to, ranks), blocks / ranks, round};
}

/// The time for the odd rank of each pair to send `bytes` to its neighbour.
Estimate fold_estimate(const Estimator& on, double bytes, Receipt receipt = Receipt::stores);
/// The time for the odd rank of each pair to receive `bytes` back.
Estimate unfold_estimate(const Estimator& on, double bytes);

/// Adds the time of folding and unfolding to the estimate of an allreduce's core.
inline Estimate with_folding(const Estimator& on, const Estimate& core) {
  return fold_estimate(on, on.bytes(), Receipt::combines) + core + unfold_estimate(on, on.bytes());
}

/// Recursive halving of the blocks, with the farthest rank first. Backwards, it is recursive
/// doubling.
Pattern halving_pattern(bool backwards = false);

/// Estimates a reduce-scatter whose core sends `halving`, including the folding.
inline Estimate halving_estimate(const Estimator& on, Pattern halving) {
  return fold_estimate(on, on.bytes(), Receipt::combines) +
         on.rounds(halving, on.bytes(), Receipt::combines) + unfold_estimate(on, block_bytes(on));
}

}  // namespace tutti::parts
