// Rings of ranks, and the two halves of every ring algorithm.
#pragma once

#include <tutti/algorithm.hpp>

#include "algorithms/collectives/parts/cost.hpp"

namespace tutti::parts {

/// The rank `steps` places further round a ring of `ranks`; `steps` lies in [-ranks, ranks].
inline Rank around(Rank rank, Rank steps, Rank ranks) { return (rank + steps + ranks) % ranks; }

/// `order=rank|topology`. In topology order a ring enters each host and each switch once.
Parameter order_parameter();

/// A ring as one of its ranks sees it.
class Ring {
 public:
  /// In rank order.
  explicit Ring(Channel channel) : position_(channel.rank()), size_(channel.size()) {}
  /// By the `order` parameter.
  Ring(Channel channel, const Choice& choice);

  Rank behind(Rank steps) const {
    const Rank position = around(position_, -steps, size_);
    return ranks_ == nullptr ? position : ranks_[position];
  }
  Rank previous() const { return behind(1); }
  Rank next() const { return behind(-1); }

 private:
  const Rank* ranks_ = nullptr;
  Rank position_;
  Rank size_;
};

Task ring_reduce_scatter(Channel channel, Ring ring, Slice data, Blocks blocks);
/// Nothing is sent to the rank `complete`, which has all blocks already.
Task ring_allgather(Channel channel, Ring ring, Slice data, Blocks blocks, Rank complete = -1);
Task ring_allreduce(Channel channel, Ring ring, Slice data);

/// The traffic of either half.
inline Cost ring_cost(const Shape& shape) {
  const double p = shape.ranks();
  return traffic(shape, p * (p - 1), p - 1);
}

}  // namespace tutti::parts
