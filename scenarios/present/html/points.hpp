// Charts of single results as points. Their axes are linear, and need not start at 0.
#pragma once

#include <tutti/units.hpp>

#include "scenarios/present/html/svg.hpp"

namespace tutti::scenarios {

struct PricedPoint {
  std::string name;
  double cost = 0;
  Seconds time;
  std::string_view colour = colours::reference;
};

/// Time against cost, with a dashed line at `limit`. Points are named as far as there is room, the
/// first before the later ones.
Picture cost_chart(const std::vector<PricedPoint>& points, Seconds limit,
                   std::string_view limit_name);

struct Spread {
  std::string name;
  std::vector<Seconds> times;  ///< ascending, and at least one
  Seconds median;
  Seconds p95;
  std::string text;  ///< at the right
};

/// A row of points for each.
Picture spread_chart(const std::vector<Spread>& spreads);

}  // namespace tutti::scenarios
