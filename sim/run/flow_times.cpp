#include "sim/run/flow_times.hpp"

#include <algorithm>
#include <map>

namespace tutti::sim {
namespace {

// All that a flow's time depends on when it is alone: its path's latency and slowest link.
std::pair<Seconds, Bandwidth> path_class(const Cluster& cluster, topology::RankLocation from,
                                         topology::RankLocation to) {
  if (from.host == to.host) return {};
  std::vector<topology::LinkId> links;
  topology::route(cluster, from, to, links);
  Seconds latency;
  Bandwidth slowest{std::numeric_limits<double>::infinity()};
  for (const topology::LinkId id : links) {
    latency += topology::link(cluster, id).latency;
    slowest = std::min(slowest, topology::link(cluster, id).goodput);
  }
  return {latency, slowest};
}

}  // namespace

FlowTimes predict_flows(const Cluster& cluster, const topology::Placement& placement,
                        const FlowStep& step, const PredictOptions& options) {
  const Result round = predict(cluster, placement, {step}, options);
  std::map<std::pair<Seconds, Bandwidth>, Seconds> alone;
  FlowTimes times{.error_estimate = round.error_estimate};
  for (const bisection::Flow& flow : step.flows) {
    const topology::RankLocation from = placement.locations[flow.from];
    const topology::RankLocation to = placement.locations[flow.to];
    const auto [known, is_new] = alone.try_emplace(path_class(cluster, from, to));
    if (is_new) {
      const topology::Placement pair{
          .locations = {from, to}, .hierarchy = Hierarchy{2}, .stragglers = {}};
      known->second =
          predict(cluster, pair, {FlowStep{{{0, 1}}, step.size, step.reps}}).incoming_seconds[1];
    }
    times.flows.push_back({round.incoming_seconds[flow.to], known->second});
  }
  return times;
}

}  // namespace tutti::sim
