// Adaptive routing where there are no Pools. A message is cut into pieces, and each takes the path
// on which it adds least to the overload. Links are then shared max-min fairly, as for any flow.
// Source: Singh, "Load-balanced routing in interconnection networks", 2005, which calls it UGAL.
#pragma once

#include <vector>

#include "sim/model/route.hpp"

namespace tutti::topology {

class Balancer {
 public:
  explicit Balancer(Cluster cluster) : cluster_(std::move(cluster)) {}

  /// Sets the shares of an adaptive route, whose message then counts until it is removed.
  void add(Route& route, double bytes);
  void remove(const Route& route);

 private:
  double added_cost(const Route& route, const Route::Path& path, double share) const;
  void offer(const Route& route, const Route::Path& path, double share);

  Cluster cluster_;
  std::vector<double> offered_;  // by LinkId, in bytes a second
};

}  // namespace tutti::topology
