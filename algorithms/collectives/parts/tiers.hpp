// Who works at the same time at each level of a hierarchical algorithm.
#pragma once

#include <deque>

#include "algorithms/runtime/domain_split.hpp"
#include "algorithms/selection/selector.hpp"

namespace tutti::parts {

enum class Leaders : std::uint8_t {
  one,
  by_piece,    ///< each rank of a domain takes a piece of the segment
  by_segment,  ///< they take turns, so several segments make one batch
};

class Tiers {
 public:
  struct Tier {
    selection::PhaseSelector across;  ///< the teams that reach this level
    const detail::Split* split;       ///< of one of those teams; null at the top
    std::optional<selection::PhaseSelector> local;
  };

  /// Of a group in topology order.
  static const Tiers& of(const Group& group, Leaders leaders);
  Tiers(const Group& group, Leaders leaders);

  const Tier& operator[](int depth) const { return tiers_[depth]; }
  /// The levels that divide the group.
  int depth() const { return static_cast<int>(tiers_.size()) - 1; }
  /// The segments whose work the teams do together.
  Rank batch() const { return batch_; }

 private:
  std::deque<Tier> tiers_;
  Rank batch_ = 1;
};

}  // namespace tutti::parts
