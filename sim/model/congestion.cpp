#include "sim/model/congestion.hpp"

#include <algorithm>
#include <limits>

namespace tutti::topology {

Congestion::Congestion(Cluster cluster, const Placement& placement)
    : cluster_(std::move(cluster)), placement_(&placement), totals_(link_count(cluster_)) {}

std::vector<FlowRate> Congestion::add_round(std::span<const bisection::Flow> flows) {
  const HostModel& host = host_model(cluster_);
  const std::vector<RankLocation>& locations = placement_->locations;
  std::vector<std::uint32_t> on_link(totals_.size());
  std::vector<std::uint32_t> in_host(cluster_.hosts());
  std::vector<LinkId> routes;
  std::vector<std::size_t> starts{0};
  std::vector<LinkId> links;
  for (const bisection::Flow flow : flows) {
    if (locations[flow.from].host == locations[flow.to].host) {
      ++in_host[locations[flow.from].host];
    } else {
      route(cluster_, locations[flow.from], locations[flow.to], links);
      for (const LinkId id : links) ++on_link[id];
      routes.insert(routes.end(), links.begin(), links.end());
    }
    starts.push_back(routes.size());
  }

  std::vector<FlowRate> rates;
  rates.reserve(flows.size());
  for (std::size_t i = 0; i < flows.size(); ++i) {
    const std::span<const LinkId> path{routes.data() + starts[i], routes.data() + starts[i + 1]};
    constexpr Bandwidth unlimited{std::numeric_limits<double>::infinity()};
    FlowRate rate{unlimited, unlimited, 2 * host.overhead};
    if (path.empty()) {
      const double share = 1.0 / in_host[locations[flows[i].from].host];
      rate = {std::min(host.copy_rate, share * host.memory_bandwidth),
              std::min(host.copy_rate, host.memory_bandwidth), rate.latency + host.memory_latency};
    }
    for (const LinkId id : path) {
      const Link step = link(cluster_, id);
      rate.alone = std::min(rate.alone, step.goodput);
      rate.together =
          std::min(rate.together, {step.goodput.value / (step.shared ? on_link[id] : 1)});
      rate.latency += step.latency;
    }
    for (const LinkId id : path) {
      LinkLoad& total = totals_[id];
      total.mean_flows += 1;
      total.max_flows = std::max(total.max_flows, on_link[id]);
      const Link step = link(cluster_, id);
      total.load += rate.alone / step.goodput / (step.shared ? 1 : on_link[id]);
    }
    rates.push_back(rate);
  }
  ++rounds_;
  return rates;
}

std::vector<LinkLoad> Congestion::hottest(std::size_t count) const {
  const auto rounds = static_cast<double>(rounds_);
  std::vector<LinkLoad> links;
  for (LinkId id = 0; id < totals_.size(); ++id) {
    const LinkLoad& total = totals_[id];
    if (total.max_flows > 0) {
      links.push_back({id, total.mean_flows / rounds, total.max_flows, total.load / rounds});
    }
  }
  std::ranges::stable_sort(links, std::greater{}, &LinkLoad::load);
  links.resize(std::min(count, links.size()));
  return links;
}

}  // namespace tutti::topology
