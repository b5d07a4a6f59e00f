#include "sim/predict/flow_times.hpp"

#include <algorithm>
#include <map>

#include "sim/model/route.hpp"

namespace tutti::sim {
namespace {

// All that a flow's time depends on when it is alone: each path's latency and slowest link.
using RouteClass = std::pair<topology::Route::Medium, std::vector<std::pair<Seconds, Bandwidth>>>;

RouteClass class_of(const Cluster& cluster, topology::RankLocation from, topology::RankLocation to,
                    Bytes size) {
  topology::Route route;
  topology::find_route(cluster, from, to, {.striped = topology::host_model(cluster).stripes(size)},
                       route);
  RouteClass all{route.medium, {}};
  for (const topology::Route::Path& path : route.paths) {
    if (path.share == 0) continue;
    auto& [latency, slowest] = all.second.emplace_back(Seconds{}, topology::free_rate);
    for (const topology::LinkId id : route.links_of(path)) {
      const topology::LinkModel link = topology::link(cluster, id);
      latency += link.latency;
      slowest = std::min(slowest, link.goodput);
    }
  }
  return all;
}

}  // namespace

FlowTimes predict_flows(const Cluster& cluster, const topology::Placement& placement,
                        const FlowStep& step, const PredictOptions& options) {
  const Cost messages{static_cast<double>(step.flows.size() * step.reps)};
  const Run round = predict({cluster, {JobPlan{placement, {step}}}, messages}, options);
  std::map<RouteClass, Seconds> alone;
  FlowTimes times{.accuracy = round};
  for (const bisection::Flow& flow : step.flows) {
    const topology::RankLocation from = placement.locations[flow.from];
    const topology::RankLocation to = placement.locations[flow.to];
    const auto [known, is_new] = alone.try_emplace(class_of(cluster, from, to, step.size));
    if (is_new) {
      const topology::Placement pair{
          .locations = {from, to}, .hierarchy = Hierarchy{2}, .stragglers = {}};
      const FlowStep one_flow{{{0, 1}}, step.size, step.reps};
      known->second = run({cluster, {JobPlan{pair, {one_flow}}}}).incoming_seconds[1];
    }
    times.flows.push_back({round.incoming_seconds[flow.to], known->second});
  }
  return times;
}

}  // namespace tutti::sim
