#include "sim/model/compact.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "sim/model/audit.hpp"
#include "sim/model/inventory.hpp"

namespace tutti::topology {
namespace {

using HostList = std::vector<HostId>;

/// Level 0 is the GPU domain, which may be one host. Those of Topology::domains follow.
std::vector<HostList> groups_at(const Topology& topology, const HostList& hosts,
                                std::size_t level) {
  std::map<NodeId, std::size_t> places;
  std::vector<HostList> groups;
  for (const HostId host : hosts) {
    const HostId domain = topology.gpu_domain_of(host);
    const auto [place, is_new] = places.try_emplace(
        level == 0 ? domain : topology.domains[level - 1][domain], groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(host);
  }
  return groups;
}

/// Appends hosts group by group, the largest first, so that the job spans few groups.
void fill_from_groups(const Topology& topology, const HostList& hosts, std::size_t levels,
                      std::size_t count, HostList& chosen) {
  if (levels == 0) {
    for (std::size_t i = 0; i < hosts.size() && chosen.size() < count; ++i)
      chosen.push_back(hosts[i]);
    return;
  }
  std::vector<HostList> groups = groups_at(topology, hosts, levels - 1);
  std::ranges::stable_sort(groups, std::greater{}, &HostList::size);
  for (std::size_t i = 0; i < groups.size() && chosen.size() < count; ++i)
    fill_from_groups(topology, groups[i], levels - 1, count, chosen);
}

bool is_direct_network(const Topology& topology) {
  return topology.nodes() > topology.hosts + 1 && std::ranges::max(topology.heights) == 1;
}

/// The side of the smallest cube in a torus that has these routers at opposite corners.
int cube_between(const Topology& topology, NodeId first, NodeId last) {
  auto from = static_cast<int>(first - topology.hosts);
  auto to = static_cast<int>(last - topology.hosts);
  int longest = 0;
  for (const int side : topology.torus) {
    longest = std::max(longest, ((to % side) - (from % side) + side) % side);
    from /= side;
    to /= side;
  }
  return longest;
}

// Each next router is the one with the most cables to those taken, which fills a dragonfly's groups
// and makes boxes in a torus.
HostList grow_over_routers(const Topology& topology, const HostList& hosts, std::size_t count) {
  std::map<NodeId, HostList> by_router;
  for (const HostId host : hosts)
    by_router[topology.ports(host).empty() ? host : topology.head(topology.ports(host).front())]
        .push_back(host);
  using Candidate = std::tuple<bool, int, int, NodeId>;  // has no hosts, -cables, distance
  const NodeId seed = by_router.begin()->first;
  std::map<NodeId, Candidate> known;
  std::set<Candidate> queue{known[seed] = {false, 0, 0, seed}};
  HostList chosen;
  while (!queue.empty() && chosen.size() < count) {
    const auto [is_empty, cables, distance, router] = queue.extract(queue.begin()).value();
    if (!is_empty) chosen.insert(chosen.end(), by_router[router].begin(), by_router[router].end());
    for (const LinkId link : topology.ports(router)) {
      const NodeId far = topology.head(link);
      if (topology.is_host(far)) continue;
      const auto [entry, is_new] = known.try_emplace(
          far, !by_router.contains(far), 0,
          topology.torus.empty() ? distance + 1 : cube_between(topology, seed, far), far);
      if (!is_new && queue.erase(entry->second) == 0) continue;
      --std::get<1>(entry->second);
      queue.insert(entry->second);
    }
  }
  chosen.resize(std::min(chosen.size(), count));
  std::ranges::sort(chosen);
  return chosen;
}

/// The `count` hosts with the smallest losses and all that tie with them, in their given order.
HostList healthiest(HostList hosts, const std::vector<double>& losses, std::size_t count) {
  std::vector<double> sorted;
  for (const HostId host : hosts) sorted.push_back(losses[host]);
  std::ranges::sort(sorted);
  std::erase_if(hosts, [&](HostId host) { return losses[host] > sorted[count - 1]; });
  return hosts;
}

void keep_to_one_part(const Topology& topology, HostList& hosts, std::size_t count) {
  for (const HostList& part : connected_parts(topology)) {
    if (part.size() < count || part.size() == topology.hosts) return;
    const std::set<HostId> members(part.begin(), part.end());
    HostList inside = hosts;
    std::erase_if(inside, [&](HostId host) { return !members.contains(host); });
    if (inside.size() < count) continue;
    hosts = std::move(inside);
    return;
  }
}

/// From the smallest group that has room, at one of the levels up to `last`. Empty if none has.
HostList within_one_group(const Topology& topology, const HostList& hosts, std::size_t count,
                          std::size_t last) {
  HostList chosen;
  for (std::size_t level = 0; level <= last && chosen.empty(); ++level) {
    std::vector<HostList> groups = groups_at(topology, hosts, level);
    std::erase_if(groups, [&](const HostList& group) { return group.size() < count; });
    if (!groups.empty())
      fill_from_groups(topology, *std::ranges::min_element(groups, {}, &HostList::size), level,
                       count, chosen);
  }
  return chosen;
}

}  // namespace

HostList compact_hosts(const Topology& topology, HostList allowed, std::size_t count) {
  keep_to_one_part(topology, allowed, count);
  std::vector<double> losses(topology.nodes());
  for (const Finding& fault : find_faults(topology)) {
    const NodeId node = fault.node
                            ? *fault.node
                            : topology.cable(fault.cable.value_or(0)).a / topology.host.gpus.count;
    losses[node] += fault.cost;
  }
  // A host on a spine is usually there to manage the fabric, so it is the last to be chosen.
  for (const HostId host : allowed) {
    const auto is_on_spine = [&](LinkId link) {
      return topology.is_upper_switch(topology.head(link));
    };
    if (!topology.ports(host).empty() && std::ranges::all_of(topology.ports(host), is_on_spine))
      losses[host] += 1;
  }
  // A job below one leaf uses none of its uplinks.
  const std::size_t levels = topology.domains.size();
  HostList chosen = within_one_group(topology, healthiest(allowed, losses, count), count,
                                     std::min<std::size_t>(levels, 1));
  if (!chosen.empty()) return chosen;

  for (const HostId host : allowed) {
    for (const LinkId link : topology.ports(host)) {
      if (!topology.is_host(topology.head(link)))
        losses[host] = std::max(losses[host], losses[topology.head(link)]);
    }
  }
  const HostList hosts = healthiest(std::move(allowed), losses, count);
  chosen = within_one_group(topology, hosts, count, levels);
  if (chosen.empty() && is_direct_network(topology))
    chosen = grow_over_routers(topology, hosts, count);
  if (chosen.size() == count) return chosen;
  chosen.clear();
  fill_from_groups(topology, hosts, levels + 1, count, chosen);
  return chosen;
}

}  // namespace tutti::topology
