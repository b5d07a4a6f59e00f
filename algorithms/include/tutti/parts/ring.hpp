// Rings of ranks, and the two phases of ring algorithms: reduce-scatter and allgather.
#pragma once

#include <span>
#include <tutti/algorithm.hpp>
#include <tutti/parts/cost.hpp>

namespace tutti::parts {

/// The rank `steps` places further round a ring of `ranks`; `steps` lies in [-ranks, ranks].
inline Rank around(Rank rank, Rank steps, Rank ranks) { return (rank + steps + ranks) % ranks; }

/// `order=rank|topology`. In topology order a ring enters each host and each switch once.
Parameter order_parameter();

/// Parts [first, last) of a vector that is cut into `parts` nearly equal ones.
struct Portion {
  Slice of(Slice whole) const {
    const std::size_t start = whole.count * first / parts;
    return whole.sub(start, (whole.count * last / parts) - start);
  }
  double fraction() const { return static_cast<double>(last - first) / parts; }

  std::uint16_t first = 0;
  std::uint16_t last = 1;
  std::uint16_t parts = 1;
};

/// A ring as one of its ranks sees it.
class Ring {
 public:
  /// A ring in rank order.
  explicit Ring(Channel channel) : position_(channel.rank()), size_(channel.size()) {}
  /// A ring in the order that the `order` parameter names.
  Ring(Channel channel, const Choice& choice);
  /// A ring through `ranks`, which must outlive it. This rank is at `position`.
  Ring(std::span<const Rank> ranks, Rank position)
      : ranks_(ranks.data()), position_(position), size_(static_cast<Rank>(ranks.size())) {}

  Ring reversed() const {
    Ring ring = *this;
    ring.direction_ = -direction_;
    return ring;
  }

  /// Returns the same ring, but carrying only part `share` of `shares` of each block.
  Ring for_share(std::size_t share, std::size_t shares) const {
    return for_share({static_cast<std::uint16_t>(share), static_cast<std::uint16_t>(share + 1),
                      static_cast<std::uint16_t>(shares)});
  }
  Ring for_share(Portion portion) const {
    Ring ring = *this;
    ring.portion_ = portion;
    return ring;
  }

  Rank behind(Rank steps) const {
    const Rank position = around(position_, -direction_ * steps, size_);
    return ranks_ == nullptr ? position : ranks_[position];
  }
  Rank previous() const { return behind(1); }
  Rank next() const { return behind(-1); }

  Slice share_of(Slice whole) const { return portion_.parts == 1 ? whole : portion_.of(whole); }

  /// The part that this ring carries of the block of the rank `steps` behind.
  Slice block_behind(Rank steps, Slice data, Blocks blocks) const {
    return share_of(blocks.of(data, behind(steps)));
  }

 private:
  const Rank* ranks_ = nullptr;
  Rank position_;
  Rank size_;
  Rank direction_ = 1;
  Portion portion_;
};

Task ring_reduce_scatter(NestedChannel channel, Ring ring, Slice data, Blocks blocks);
/// Nothing is sent to the rank `complete`, which already has all blocks; -1 means no such rank.
Task ring_allgather(NestedChannel channel, Ring ring, Slice data, Blocks blocks,
                    Rank complete = -1);
Task ring_allreduce(NestedChannel channel, Ring ring, Slice data);

/// The traffic of one phase: a reduce-scatter or an allgather.
inline Cost ring_cost(const Shape& shape) {
  const double p = shape.ranks();
  return traffic(shape, p * (p - 1), p - 1);
}

/// A flow from each rank to the next, or to the previous one, in the order of the `order`
/// parameter.
Pattern ring_pattern(const Group& group, const Choice& choice, bool backwards = false);
/// Like ring_pattern, but without the flow to the root.
Pattern open_ring_pattern(const Group& group, const Choice& choice);

/// The time of one phase on these rings.
inline Estimate ring_estimate(const Estimator& on, Pattern rings, Receipt receipt) {
  return (on.ranks() - 1) * on.ring_step(rings, block_bytes(on), receipt);
}
/// The time of the whole collective: two phases for an allreduce, and otherwise one.
inline Estimate ring_estimate(const Estimator& on, Pattern rings) {
  const Estimate first = ring_estimate(on, rings, receipt_of(on));
  return on.shape().collective == Collective::allreduce
             ? first + ring_estimate(on, rings, Receipt::stores)
             : first;
}
inline std::optional<Estimate> estimate_ring(const Estimator& on, const Choice& choice) {
  return ring_estimate(on, ring_pattern(on.group(), choice));
}

}  // namespace tutti::parts
