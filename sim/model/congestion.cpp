#include "sim/model/congestion.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "sim/model/balancer.hpp"
#include "sim/model/route.hpp"
#include "sim/model/topology.hpp"

namespace tutti::topology {

Congestion::Congestion(Cluster cluster, const Placement& placement, Bytes size)
    : cluster_(std::move(cluster)),
      placement_(&placement),
      size_(size),
      links_(cluster_.topology().end_of_pools()),
      totals_(links_.size()) {}

std::vector<FlowRate> Congestion::add_round(std::span<const bisection::Flow> flows) {
  const HostModel& host = host_model(cluster_);
  std::vector<double> on_link(totals_.size());
  std::vector<Use> uses;
  std::vector<std::size_t> starts{0};
  std::vector<bool> in_memory;
  Balancer balancer{cluster_};
  Route route;
  for (const bisection::Flow flow : flows) {
    find_route(cluster_, placement_->locations[flow.from], placement_->locations[flow.to],
               {.striped = host.stripes(size_)}, route);
    if (route.adaptive_rate.value > 0) balancer.add(route, static_cast<double>(size_.value));
    for (const Route::Path& path : route.paths) {
      if (path.share == 0) continue;
      const std::size_t earlier = uses.size() - starts.back();
      for (const LinkId id : route.links_of(path)) {
        on_link[id] += path.share;
        const std::span<Use> own = std::span{uses}.subspan(starts.back(), earlier);
        if (const auto use = std::ranges::find(own, id, &Use::link); use != own.end()) {
          use->share += path.share;
        } else {
          uses.push_back({id, path.share});
        }
      }
    }
    starts.push_back(uses.size());
    in_memory.push_back(route.medium == Route::Medium::memory);
  }

  std::vector<FlowRate> rates;
  rates.reserve(flows.size());
  for (std::size_t i = 0; i < flows.size(); ++i) {
    const std::span<const Use> own{uses.data() + starts[i], uses.data() + starts[i + 1]};
    FlowRate rate = rate_of(own, on_link);
    count(own, rate.alone, on_link);
    if (in_memory[i]) {
      for (Bandwidth* each : {&rate.together, &rate.alone})
        *each = host.copy_efficiency(size_) * std::min(*each, host.copy_rate.best());
    }
    rates.push_back(rate);
  }
  ++rounds_;
  return rates;
}

const LinkModel& Congestion::link_at(LinkId id) {
  if (links_[id].goodput.value == 0) links_[id] = link(cluster_, id);
  return links_[id];
}

FlowRate Congestion::rate_of(std::span<const Use> uses, const std::vector<double>& on_link) {
  FlowRate rate{free_rate, free_rate};
  for (const auto [id, share] : uses) {
    const LinkModel& step = link_at(id);
    rate.alone = std::min(rate.alone, {step.goodput.value / share});
    rate.together =
        std::min(rate.together, {step.goodput.value / (step.shared ? on_link[id] : share)});
  }
  return rate;
}

void Congestion::count(std::span<const Use> uses, Bandwidth alone,
                       const std::vector<double>& on_link) {
  for (const auto [id, share] : uses) {
    const LinkModel& step = link_at(id);
    LinkLoad& total = totals_[id];
    total.mean_flows += share;
    total.max_flows =
        std::max(total.max_flows, static_cast<std::uint32_t>(std::ceil(on_link[id] - 1e-9)));
    if (step.goodput != free_rate)
      total.load += share * (alone / step.goodput) / (step.shared ? 1 : on_link[id]);
  }
}

std::vector<LinkLoad> Congestion::hottest(std::size_t count) const {
  const auto rounds = static_cast<double>(rounds_);
  std::vector<LinkLoad> links;
  for (LinkId id = 0; id < totals_.size(); ++id) {
    const LinkLoad& total = totals_[id];
    if (total.max_flows == 0) continue;
    for_each_carrier(cluster_, id, [&](LinkId carrier, double share) {
      if (carrier >= link_count(cluster_)) return;
      const auto max_flows =
          static_cast<std::uint32_t>(std::ceil((share * total.max_flows) - 1e-9));
      links.push_back({carrier, share * total.mean_flows / rounds, max_flows, total.load / rounds});
    });
  }
  std::ranges::stable_sort(links, std::greater{}, &LinkLoad::load);
  links.resize(std::min(count, links.size()));
  return links;
}

}  // namespace tutti::topology
