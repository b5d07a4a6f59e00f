// The cables that a fabric would have if it kept to its own pattern. Failed cables count as there.
#pragma once

#include <map>

#include "sim/model/audit.hpp"

namespace tutti::topology {

/// The value that occurs most often; of several, the largest.
template <class T>
T commonest(const std::vector<T>& values) {
  std::map<T, std::size_t> counts;
  for (const T& value : values) ++counts[value];
  std::pair<std::size_t, T> best{};
  for (const auto& [value, count] : counts) best = std::max(best, {count, value});
  return best.second;
}

/// Missing cables and adapters, without their costs.
std::vector<Finding> gaps_in_pattern(const Topology& topology,
                                     const std::vector<std::uint32_t>& tiers);

}  // namespace tutti::topology
