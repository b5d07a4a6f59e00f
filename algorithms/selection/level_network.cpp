#include "algorithms/selection/level_network.hpp"

#include <algorithm>

namespace tutti::selection {
namespace {

// A job cannot see its switches, and most fabrics are oversubscribed by at most 2:1.
constexpr double assumed_oversubscription = 2;
constexpr Bandwidth memory_rate{12e9};
constexpr Bandwidth combine_rate_in_cache{40e9};

std::vector<Site> typical_sites(const Hierarchy& hierarchy) {
  std::vector<Site> sites;
  for (Rank rank = 0; rank < hierarchy.size(); ++rank)
    sites.push_back({hierarchy.domain(0, rank), typical_adapter});
  return sites;
}

}  // namespace

LevelNetwork::LevelNetwork(const Hierarchy& hierarchy)
    : LevelNetwork(hierarchy, typical_sites(hierarchy), typical_memory, typical_network,
                   "a typical fast network") {}

LevelNetwork::LevelNetwork(Hierarchy hierarchy, std::vector<Site> sites, Medium local,
                           Medium remote, std::string source)
    : hierarchy_(std::move(hierarchy)),
      sites_(std::move(sites)),
      local_(local),
      remote_(remote),
      source_(std::move(source)),
      is_uneven_(std::ranges::adjacent_find(sites_, std::not_equal_to{}, &Site::adapter) !=
                 sites_.end()),
      links_(sites_.size(), {1 / local_.copy_rate.value, Estimate::processor}) {
  for (int level = 0; level < hierarchy_.levels(); ++level) {
    std::vector<double> sums(hierarchy_.domains(level));
    std::vector<double> fastest(sums.size());
    // Domains are numbered by their lowest rank, so each host is met in turn.
    for (Rank rank = 0, hosts = 0; rank < hierarchy_.size(); ++rank) {
      if (hierarchy_.domain(0, rank) != hosts) continue;
      ++hosts;
      const int domain = hierarchy_.domain(level, rank);
      sums[domain] += sites_[rank].adapter.value;
      fastest[domain] = std::max(fastest[domain], sites_[rank].adapter.value);
    }
    firsts_.push_back(static_cast<std::uint32_t>(links_.size()));
    for (std::size_t domain = 0; domain < sums.size(); ++domain) {
      const double rate = std::max(fastest[domain], sums[domain] / assumed_oversubscription);
      links_.insert(links_.end(), 2, {1 / rate, level == 0 ? Estimate::adapter : Estimate::uplink});
    }
  }
}

void LevelNetwork::route(std::span<const Flow> flows, FlowOptions /*options*/,
                         Routes& routes) const {
  for (const Flow& flow : flows) {
    const bool is_local = sites_[flow.from].machine == sites_[flow.to].machine;
    const Medium& medium = is_local ? local_ : remote_;
    for (const Rank end : {flow.from, flow.to}) {
      routes.hops.push_back({static_cast<std::uint32_t>(end),
                             static_cast<float>(local_.copy_rate / medium.copy_rate)});
    }
    int level = 0;
    for (; !is_local && level < hierarchy_.levels(); ++level) {
      const auto out = static_cast<std::uint32_t>(hierarchy_.domain(level, flow.from));
      const auto in = static_cast<std::uint32_t>(hierarchy_.domain(level, flow.to));
      if (out == in) break;
      routes.hops.push_back({firsts_[level] + (2 * out)});
      routes.hops.push_back({firsts_[level] + (2 * in) + 1});
    }
    // Each tier of switches adds about half of what two neighbours have between them.
    routes.routes.push_back(
        {routes.hops.size(), std::max(1.0, (level + 1) / 2.0) * medium.latency, is_local});
  }
}

Network::Costs LevelNetwork::costs(Bytes message, bool through_memory) const {
  const Medium& medium = through_memory ? local_ : remote_;
  return {.overhead = medium.overhead,
          .combine = message / (message > medium.cache ? memory_rate : combine_rate_in_cache)};
}

Seconds LevelNetwork::copy_time(Bytes size) const { return size / memory_rate; }

}  // namespace tutti::selection
