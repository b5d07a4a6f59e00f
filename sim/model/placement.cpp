#include "sim/model/placement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <tutti/error.hpp>

#include "algorithms/base/random.hpp"
#include "sim/model/compact.hpp"
#include "sim/model/terminals.hpp"
#include "sim/model/wiring.hpp"

namespace tutti::topology {
namespace {

// The first host of every leaf switch, then the second of every one, and so on.
std::vector<HostId> round_robin_over_leaves(const Topology& topology, std::vector<HostId> hosts) {
  std::vector<std::uint32_t> taken(topology.nodes());
  std::vector<std::uint32_t> turn(topology.hosts);
  for (const HostId host : hosts) {
    const std::span<const LinkId> ports = topology.ports(host);
    turn[host] = taken[ports.empty() ? host : topology.head(ports[0])]++;
  }
  std::ranges::stable_sort(hosts, {}, [&](HostId host) { return turn[host]; });
  return hosts;
}

void check_connected(const Topology& topology, const std::vector<RankLocation>& locations) {
  const auto domain_of = [&](RankLocation location) {
    return topology.gpu_domain_of(location.host);
  };
  if (std::ranges::count(locations, domain_of(locations.front()), domain_of) ==
      std::ssize(locations))
    return;

  std::map<std::vector<NodeId>, HostId> seen;  // one host for each way of being attached
  const auto refuse = [&](HostId a, HostId b) {
    throw Disconnected(
        fmt::format("the job spans {} and {}, which are not connected by working cables; keep it "
                    "to one part of the cluster with --ranks or a hostfile",
                    topology.names[a], topology.names[b]));
  };
  for (const RankLocation location : locations) {
    if (location.slot != 0) continue;
    const std::vector<NodeId> parts = parts_of(topology, location.host);
    if (!parts.empty() && seen.contains(parts)) continue;
    for (const auto& [other_parts, other] : seen) {
      if (std::ranges::find_first_of(parts, other_parts) == parts.end())
        refuse(other, location.host);
    }
    seen.emplace(parts, location.host);
  }
}

// Ranks within a GPU domain reach each other sooner than any switch, so it is the next level up.
Hierarchy hierarchy_of(const Topology& topology, const std::vector<HostId>& hosts) {
  std::vector<std::vector<int>> labels{{hosts.begin(), hosts.end()}};
  const auto add_level = [&](const auto& label_of) {
    std::vector<int>& level = labels.emplace_back();
    level.reserve(hosts.size());
    for (const HostId host : hosts)
      level.push_back(static_cast<int>(label_of(topology.gpu_domain_of(host))));
  };
  if (topology.host.gpus.domain > 1) add_level(std::identity{});
  for (const std::vector<NodeId>& domains : topology.domains)
    add_level([&](HostId host) { return domains[host]; });
  return Hierarchy{std::move(labels)};
}

Geometry geometry_of(const Topology& topology, const std::vector<RankLocation>& locations) {
  const TorusLayout torus = find_torus(topology);
  Geometry geometry{{}, torus.sides, topology.host.gpus.mesh};
  geometry.reducing_switches = {topology.host.gpus.reduces_in_switch, topology.sharp};
  geometry.positions.reserve(locations.size());
  for (const auto [host, slot] : locations) {
    const std::size_t working = topology.forwards(host) ? 1 : topology.ports(host).size();
    geometry.positions.push_back(
        {.rail = static_cast<int>(slot % std::max(1U, rails_of(topology, host))),
         .adapters = std::max(1, static_cast<int>(working)),
         .gpu_domain = static_cast<int>(topology.gpu_domain_of(host)),
         .router = torus.sides.empty() ? 0 : torus.routers[host]});
  }
  return geometry;
}

void check_stragglers(const Job& job, std::size_t ranks) {
  for (const Straggler& straggler : job.stragglers) {
    if (straggler.rank < 0 || static_cast<std::size_t>(straggler.rank) >= ranks) {
      throw InputError(fmt::format("the straggler rank {} is not among the job's {} ranks",
                                   straggler.rank, ranks));
    }
    if (!(straggler.delay.value >= 0 && straggler.slowdown > 0)) {
      throw InputError(fmt::format(
          "the straggler rank {} needs a delay from 0 up and a slowdown above 0", straggler.rank));
    }
  }
}

}  // namespace

void check_ranks(std::size_t ranks) {
  if (ranks > max_ranks) {
    throw InputError(fmt::format("the job has more ranks than the limit of {}", max_ranks));
  }
}

std::vector<HostId> hosts_by_policy(const Topology& topology, const Job& job,
                                    PlacementPolicy policy, std::vector<HostId> allowed) {
  const auto per_host = static_cast<std::size_t>(job.ranks_per_host);
  const std::size_t ranks = job.ranks > 0 ? job.ranks : allowed.size() * per_host;
  check_ranks(ranks);
  const std::size_t used = (ranks + per_host - 1) / per_host;
  if (used > allowed.size()) {
    throw InputError(fmt::format(
        "{} ranks do not fit on {} hosts with {} per host; raise --ranks-per-host to {}", ranks,
        allowed.size(), per_host, (ranks + allowed.size() - 1) / allowed.size()));
  }
  std::vector<HostId> order = allowed;
  if (policy == PlacementPolicy::scattered)
    order = round_robin_over_leaves(topology, std::move(order));
  if (policy == PlacementPolicy::compact) order = compact_hosts(topology, allowed, used);
  std::vector<std::size_t> slots(ranks);
  std::iota(slots.begin(), slots.end(), 0);
  if (policy == PlacementPolicy::random) {
    // Streams of their own: the bisection patterns of the same seed count theirs from 0.
    order = detail::shuffled<HostId>(allowed.size(), job.seed, UINT32_MAX);
    for (HostId& host : order) host = allowed[host];
    slots = detail::shuffled<std::size_t>(ranks, job.seed, UINT32_MAX - 1);
  }
  std::vector<HostId> hosts;
  hosts.reserve(ranks);
  const bool cyclic = policy == PlacementPolicy::cyclic;
  for (const std::size_t slot : slots)
    hosts.push_back(order[cyclic ? slot % used : slot / per_host]);
  return hosts;
}

Placement place_on_hosts(const Cluster& cluster, const Job& job, const std::vector<HostId>& hosts) {
  const Topology& topology = cluster.topology();
  check_stragglers(job, hosts.size());
  std::vector<RankLocation> locations;
  locations.reserve(hosts.size());
  std::vector<std::uint32_t> taken(topology.hosts);
  const std::uint32_t gpus = topology.host.gpus.count;
  for (const HostId host : hosts) {
    if (gpus > 0 && taken[host] == gpus) {
      throw InputError(fmt::format(
          "a rank is a GPU, and {} has only {}; lower --ranks-per-host, or raise host.gpus",
          topology.names[host], gpus));
    }
    locations.push_back({host, taken[host]++});
  }
  check_connected(topology, locations);
  Geometry geometry = geometry_of(topology, locations);
  return {std::move(locations), hierarchy_of(topology, hosts), job.stragglers, std::move(geometry),
          cluster};
}

}  // namespace tutti::topology
