#include "sim/model/pools.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "sim/model/sets.hpp"

namespace tutti::topology {
namespace {

bool has_tiers(const Topology& topology) {
  return topology.wired && std::ranges::all_of(topology.cables, [&](const Cable& cable) {
           return topology.heights[cable.a] != topology.heights[cable.b] &&
                  cable.sharing == Cable::Sharing::each_way;
         });
}

}  // namespace

Pools::Pools(const Topology& topology) : adaptive_(topology.routing == RoutingPolicy::adaptive) {
  if (!has_tiers(topology)) return;
  blocks_.resize(topology.nodes() - topology.hosts);
  std::map<std::uint32_t, std::vector<NodeId>> tiers;
  for (auto node = static_cast<NodeId>(topology.hosts); node < topology.nodes(); ++node) {
    if (topology.is_upper_switch(node)) tiers[topology.heights[node]].push_back(node);
  }
  std::vector<NodeId> block_of(topology.nodes());
  std::iota(block_of.begin(), block_of.end(), 0);
  exist_ = std::ranges::all_of(
      tiers, [&](const auto& tier) { return add_tier(topology, tier.second, block_of); });
}

// Switches of the tier that have a block below them in common are in one block.
bool Pools::add_tier(const Topology& topology, const std::vector<NodeId>& tier,
                     std::vector<NodeId>& block_of) {
  DisjointSets sets{topology.nodes()};
  std::map<NodeId, std::set<NodeId>> above;  // by block
  for (const NodeId node : tier) {
    for (const LinkId link : topology.ports(node)) {
      if (topology.heights[topology.head(link)] + 1 != topology.heights[node]) continue;
      const NodeId below = block_of[topology.head(link)];
      blocks_[below - topology.hosts].uplinks.push_back(link ^ 1U);
      above[below].insert(node);
      sets.union_set(*above[below].begin(), node);
    }
  }
  std::map<NodeId, std::size_t> widths;
  for (const NodeId node : tier)
    ++widths[block_of[node] = static_cast<NodeId>(sets.find_set(node))];
  // With more than half of the switches each, any two blocks have one in common.
  return std::ranges::all_of(above, [&](const auto& entry) {
    const auto& [below, switches] = entry;
    const NodeId parent = blocks_[below - topology.hosts].parent = block_of[*switches.begin()];
    return 2 * switches.size() > widths[parent];
  });
}

void Pools::add_path(const Topology& topology, NodeId from, NodeId to,
                     std::vector<LinkId>& links) const {
  if (from == to) return;
  const auto source = static_cast<LinkId>(from - topology.hosts);
  const auto target = static_cast<LinkId>(to - topology.hosts);
  links.push_back(topology.first_pool() + (2 * source));
  add_path(topology, blocks_[source].parent, blocks_[target].parent, links);
  links.push_back(topology.first_pool() + (2 * target) + 1);
}

LinkModel Pools::link(const Topology& topology, LinkId pool) const {
  LinkModel whole{free_rate, {std::numeric_limits<double>::infinity()}};
  for_each_member(topology, pool, [&](LinkId member, double share) {
    const Cable& cable = topology.cables[member / 2];
    whole.goodput = std::min(whole.goodput, (topology.efficiency / share) * cable.bandwidth);
    whole.latency = std::min(whole.latency, cable.latency);
  });
  return whole;
}

// Fixed routes give a slow cable as much as the others.
void Pools::for_each_member(const Topology& topology, LinkId pool,
                            const std::function<void(LinkId, double)>& use) const {
  const LinkId number = pool - topology.first_pool();
  const std::vector<LinkId>& uplinks = blocks_[number / 2].uplinks;
  const auto weight = [&](LinkId link) {
    return adaptive_ ? topology.cables[link / 2].bandwidth.value : 1;
  };
  double sum = 0;
  for (const LinkId link : uplinks) sum += weight(link);
  for (const LinkId link : uplinks) use(link ^ (number % 2), weight(link) / sum);
}

}  // namespace tutti::topology
