// A job's ranks as a grid, whose first dimension varies fastest.
#pragma once

#include <tutti/workload.hpp>

namespace tutti::scenarios {

class RankGrid {
 public:
  static constexpr std::size_t max_dimensions = 8;

  /// A bit for each dimension. The ranks that differ only in these form a group.
  using Mask = unsigned;

  /// Throws InputError unless the groups hold exactly these ranks.
  RankGrid(std::vector<Workload::Group> groups, Rank ranks);

  /// Throws InputError for an unknown name.
  Mask mask_of(const Workload::Dimensions& names) const;

  Rank ranks() const { return ranks_; }
  Rank group_size(Mask mask) const;
  Rank groups(Mask mask) const { return ranks_ / group_size(mask); }
  /// Where a rank stands in its group. With `~mask`, the number of that group.
  Rank position(Rank rank, Mask mask) const;
  std::vector<Rank> members(Mask mask, Rank group) const;

 private:
  std::vector<Workload::Group> dimensions_;
  Rank ranks_;
};

}  // namespace tutti::scenarios
