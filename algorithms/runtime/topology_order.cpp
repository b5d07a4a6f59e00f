#include "algorithms/runtime/topology_order.hpp"

#include <algorithm>
#include <numeric>

namespace tutti::detail {

TopologyOrder::TopologyOrder(const Group& unsorted)
    : ranks(unsorted.size()), positions(unsorted.size()) {
  const Hierarchy& hierarchy = unsorted.hierarchy();
  std::iota(ranks.begin(), ranks.end(), 0);
  for (int level = 0; level < hierarchy.levels(); ++level) {
    std::ranges::stable_sort(ranks, {}, [&](Rank rank) { return hierarchy.domain(level, rank); });
  }
  for (Rank position = 0; position < unsorted.size(); ++position) {
    positions[ranks[position]] = position;
  }
  group = &unsorted.subset(ranks);
  is_rank_order = group == &unsorted;
}

}  // namespace tutti::detail
