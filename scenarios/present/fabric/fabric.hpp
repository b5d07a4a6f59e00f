// Clusters with each cable coloured by the load of its busier direction.
#pragma once

#include <tutti/cluster.hpp>

#include "scenarios/present/format/page.hpp"

namespace tutti::scenarios {

/// At most this many placements or variants get pictures of their own.
inline constexpr std::size_t max_drawn_separately = 4;

struct LoadedFabric {
  std::string caption;
  const Cluster* cluster = nullptr;
  const std::vector<float>* loads = nullptr;  ///< by LinkId; 1 is a link's goodput
  /// If given, loads are means over this time, and are shown as the time that a link is busy. As
  /// fractions, they would make the links of a slower run look less loaded.
  Seconds duration{};
};

/// All on one colour scale. A platform that has no graph gets no figure.
std::vector<Figure> fabric_figures(const std::vector<LoadedFabric>& fabrics);

}  // namespace tutti::scenarios
