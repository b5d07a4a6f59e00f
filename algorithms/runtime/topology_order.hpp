#pragma once

#include <tutti/group.hpp>
#include <vector>

namespace tutti::detail {

/// A group's ranks, sorted so that those of every host, leaf switch and pod are neighbours.
struct TopologyOrder {
  explicit TopologyOrder(const Group& unsorted);
  static const TopologyOrder& of(const Group& group) { return group.cached<TopologyOrder>(); }

  std::vector<Rank> ranks;      ///< by position
  std::vector<Rank> positions;  ///< by rank
  const Group* group;           ///< the same ranks, numbered by position
  bool is_rank_order;
};

}  // namespace tutti::detail
