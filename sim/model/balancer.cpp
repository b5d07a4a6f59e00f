#include "sim/model/balancer.hpp"

#include <algorithm>
#include <tuple>

#include "sim/model/topology.hpp"

namespace tutti::topology {
namespace {

// A link with room costs what an idle one does. The high power makes a path's fullest link decide.
double cost_of_load(double load) {
  const double cube = std::max(1.0, load * load * load);
  return cube * cube;
}

}  // namespace

void Balancer::add(Route& route, double bytes) {
  constexpr double packet = 4096;
  constexpr double max_pieces = 8;
  offered_.resize(cluster_.topology().first_pool());
  const auto pieces =
      static_cast<int>(std::clamp(bytes / packet, 1.0, max_pieces * host_model(cluster_).stripe));
  const double share = 1.0 / pieces;
  for (Route::Path& path : route.paths) path.share = 0;
  for (int piece = 0; piece < pieces; ++piece) {
    Route::Path* best = nullptr;
    double least = 0;
    for (Route::Path& path : route.paths) {
      const double cost = added_cost(route, path, share);
      if (best == nullptr || cost < least) std::tie(best, least) = std::pair{&path, cost};
    }
    if (best == nullptr) return;
    best->share += share;
    offer(route, *best, share);
  }
}

void Balancer::remove(const Route& route) {
  for (const Route::Path& path : route.paths) offer(route, path, -path.share);
}

double Balancer::added_cost(const Route& route, const Route::Path& path, double share) const {
  // Of paths with room, the shortest and then the emptiest is best.
  constexpr double cost_of_hop = 1e-3;
  double cost = 0;
  for (const LinkId id : route.links_of(path)) {
    const double rate = link(cluster_, id).goodput.value;
    const double before = offered_[id] / rate;
    const double after = before + (share * route.adaptive_rate.value / rate);
    cost += cost_of_load(after) - cost_of_load(before) + (cost_of_hop * (4 + after));
  }
  return cost;
}

void Balancer::offer(const Route& route, const Route::Path& path, double share) {
  for (const LinkId id : route.links_of(path)) offered_[id] += share * route.adaptive_rate.value;
}

}  // namespace tutti::topology
