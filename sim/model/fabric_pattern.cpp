#include "sim/model/fabric_pattern.hpp"

#include <algorithm>
#include <ranges>

#include "sim/model/heights.hpp"
#include "sim/model/sets.hpp"

namespace tutti::topology {
namespace {

using Tiers = std::vector<std::uint32_t>;

/// A switch's cables to the tier above, by the switch that they lead to.
struct Uplinks {
  NodeId node = 0;
  std::map<NodeId, int> to{};
  int total = 0;
  int downlinks = 0;

  int count_to(NodeId upper) const { return to.contains(upper) ? to.at(upper) : 0; }
};

/// Switches of one tier that share those above them, such as the leaves of a pod.
std::vector<std::vector<Uplinks>> families_of(const Topology& topology, const Tiers& tiers) {
  // Each switch has two members in the sets: itself as the lower end, and as the upper.
  DisjointSets sets{2 * topology.nodes()};
  std::vector<Uplinks> switches;
  for (auto node = static_cast<NodeId>(topology.hosts); node < topology.nodes(); ++node) {
    Uplinks uplinks{node};
    for (const LinkId link : topology.all_ports(node)) {
      const NodeId far = topology.head(link);
      if (tiers[far] + 1 == tiers[node]) ++uplinks.downlinks;
      if (tiers[far] <= tiers[node]) continue;
      ++uplinks.to[far];
      ++uplinks.total;
      sets.union_set(std::size_t{node}, topology.nodes() + far);
    }
    if (uplinks.total > 0) switches.push_back(std::move(uplinks));
  }
  std::map<std::size_t, std::vector<Uplinks>> by_set;
  for (Uplinks& each : switches)
    by_set[sets.find_set(std::size_t{each.node})].push_back(std::move(each));
  std::vector<std::vector<Uplinks>> families;
  families.reserve(by_set.size());
  for (auto& [set, family] : by_set) families.push_back(std::move(family));
  return families;
}

/// The uplinks of a complete member. Where all are meant to be alike, one complete member shows
/// that, however many others have lost a cable.
Uplinks usual_uplinks(const std::vector<Uplinks>& family) {
  std::map<NodeId, std::vector<int>> columns;
  std::vector<int> totals;
  Uplinks usual;
  for (const Uplinks& each : family) {
    for (const auto& [upper, count] : each.to) columns[upper].push_back(count);
    totals.push_back(each.total);
    usual.downlinks = std::max(usual.downlinks, each.downlinks);
  }
  for (const auto& [upper, counts] : columns) {
    if (2 * counts.size() >= family.size()) usual.to[upper] = commonest(counts);
  }
  const auto complete = std::ranges::find(family, usual.to, &Uplinks::to);
  usual.total = std::max(commonest(totals), complete != family.end() ? complete->total : 0);
  return usual;
}

// A switch with few hosts may be given few uplinks, spread evenly.
bool is_smaller_by_design(const Uplinks& own, const Uplinks& usual) {
  const auto [least, most] = std::ranges::minmax(own.to | std::views::values);
  const bool in_proportion =
      std::int64_t{own.total} * usual.downlinks >= std::int64_t{usual.total} * own.downlinks;
  return in_proportion && (2 * own.downlinks <= usual.downlinks ||
                           (least == most && own.to.size() == usual.to.size()));
}

void find_missing_uplinks(const std::vector<Uplinks>& family, std::vector<Finding>& findings) {
  const Uplinks usual = usual_uplinks(family);
  for (const Uplinks& own : family) {
    if (own.total >= usual.total || is_smaller_by_design(own, usual)) continue;
    std::vector<Finding> gaps;
    int explained = 0;
    for (const auto& [upper, count] : usual.to) {
      if (own.count_to(upper) >= count) continue;
      gaps.push_back({Finding::Kind::missing_cable,
                      own.node,
                      upper,
                      {},
                      1.0 * own.count_to(upper),
                      1.0 * count});
      explained += count - own.count_to(upper);
    }
    if (explained != usual.total - own.total)
      gaps = {{Finding::Kind::missing_cable, own.node, {}, {}, 1.0 * own.total, 1.0 * usual.total}};
    findings.insert(findings.end(), gaps.begin(), gaps.end());
  }
}

// In a torus or a dragonfly every router has as many cables to others. Many with fewer are the edge
// of a mesh, or spare ports.
void find_missing_cables_between_routers(const Topology& topology, const Tiers& tiers,
                                         std::vector<Finding>& findings) {
  std::vector<int> degrees;
  for (auto node = static_cast<NodeId>(topology.hosts); node < topology.nodes(); ++node) {
    if (tiers[node] != leaf_height) return;
    degrees.push_back(
        static_cast<int>(std::ranges::count_if(topology.all_ports(node), [&](LinkId link) {
          return !topology.is_host(topology.head(link));
        })));
  }
  const int usual = commonest(degrees);
  std::vector<Finding> gaps;
  for (std::size_t i = 0; i < degrees.size(); ++i) {
    if (degrees[i] < usual)
      gaps.push_back({Finding::Kind::missing_cable,
                      static_cast<NodeId>(topology.hosts + i),
                      {},
                      {},
                      1.0 * degrees[i],
                      1.0 * usual});
  }
  if (usual < 3 || gaps.size() > std::max<std::size_t>(2, degrees.size() / 50)) return;
  findings.insert(findings.end(), gaps.begin(), gaps.end());
}

// A host is compared with those whose names differ from its own only in digits. Whatever its name,
// one that has most of the adapters of the usual multi-rail host is taken to be one.
void find_missing_adapters(const Topology& topology, std::vector<Finding>& findings) {
  const auto count_of = [&](HostId host) {
    return static_cast<int>(topology.all_ports(host).size());
  };
  std::map<std::string, std::vector<HostId>> families;
  std::vector<int> several;
  for (HostId host = 0; host < topology.hosts; ++host) {
    if (topology.forwards(host)) continue;
    std::string stem = topology.names[host];
    std::erase_if(stem, [](char letter) { return letter >= '0' && letter <= '9'; });
    families[stem].push_back(host);
    if (count_of(host) > 1) several.push_back(count_of(host));
  }
  const int multi_rail = commonest(several);
  for (const auto& [stem, hosts] : families) {
    std::vector<int> counts;
    for (const HostId host : hosts) counts.push_back(count_of(host));
    const int in_family = commonest(counts);
    for (const HostId host : hosts) {
      const int own = count_of(host);
      const int usual = std::max(in_family, 2 * own > multi_rail ? multi_rail : 0);
      if (own < usual)
        findings.push_back({Finding::Kind::missing_adapter, host, {}, {}, 1.0 * own, 1.0 * usual});
    }
  }
}

}  // namespace

std::vector<Finding> gaps_in_pattern(const Topology& topology, const Tiers& tiers) {
  std::vector<Finding> findings;
  for (const std::vector<Uplinks>& family : families_of(topology, tiers))
    find_missing_uplinks(family, findings);
  find_missing_cables_between_routers(topology, tiers, findings);
  find_missing_adapters(topology, findings);
  return findings;
}

}  // namespace tutti::topology
