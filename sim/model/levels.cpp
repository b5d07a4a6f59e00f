// What follows from the graph alone: ports, heights, levels, the hierarchy, and connected parts.
#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "sim/model/draft.hpp"
#include "sim/model/heights.hpp"
#include "sim/model/sets.hpp"

namespace tutti::topology {
namespace {

std::string name_of_height(std::uint32_t height) {
  constexpr std::array names{"host", "leaf", "spine", "core"};
  return height < names.size() ? names[height] : "tier" + std::to_string(height);
}

// Cables up to a height come before those that stay at that height.
void name_levels(Topology& topology) {
  const auto step_of = [&](const Cable& cable) {
    const auto [low, high] = std::minmax(topology.heights[cable.a], topology.heights[cable.b]);
    if (low == 0 && high > 0) return 2 * leaf_height;  // also of a host on a spine
    return 2 * high + (low == high ? 1 : 0);
  };
  std::array<std::uint16_t, 2 * max_height + 2> levels{};
  for (const Cable& cable : topology.cables) levels[step_of(cable)] = 1;
  topology.level_names = {"host"};
  for (std::uint32_t step = 0; step < levels.size(); ++step) {
    if (levels[step] == 0) continue;
    levels[step] = static_cast<std::uint16_t>(topology.level_names.size());
    const std::string name = name_of_height(step / 2);
    topology.level_names.push_back(step % 2 == 0 ? name : name + "-" + name);
  }
  for (Cable& cable : topology.cables) cable.level = levels[step_of(cable)];
}

void derive_domains(Topology& topology) {
  DisjointSets sets{topology.nodes()};
  std::size_t groups_before = topology.hosts;
  for (std::size_t level = 1; level < topology.level_names.size(); ++level) {
    for (const Cable& cable : topology.cables) {
      if (cable.level == level) sets.union_set(cable.a, cable.b);
    }
    std::vector<NodeId> highest(topology.nodes(), no_link);
    std::size_t groups = 0;
    for (NodeId node = 0; node < topology.nodes(); ++node) {
      NodeId& top = highest[sets.find_set(node)];
      if (top == no_link && topology.is_host(node)) ++groups;
      if (top == no_link || topology.heights[node] > topology.heights[top]) top = node;
    }
    if (std::exchange(groups_before, groups) == groups || groups == 1) continue;
    std::vector<NodeId>& labels = topology.domains.emplace_back(topology.nodes());
    for (NodeId node = 0; node < topology.nodes(); ++node)
      labels[node] = highest[sets.find_set(node)];
  }
}

}  // namespace

void Topology::index_ports() {
  forwarding_hosts_.assign(hosts, false);
  first_port_.assign(nodes() + 1, 0);
  for (const Cable& cable : cables) {
    if (cable.a == cable.b) continue;
    ++first_port_[cable.a + 1];
    ++first_port_[cable.b + 1];
    if (is_host(cable.a) && is_host(cable.b)) {
      forwarding_hosts_[cable.a] = true;
      forwarding_hosts_[cable.b] = true;
    }
  }
  std::partial_sum(first_port_.begin(), first_port_.end(), first_port_.begin());
  ports_.resize(first_port_.back());
  std::vector<std::uint32_t> next = first_port_;
  for (const bool failed : {false, true}) {
    first_failed_port_ = next;
    for (LinkId link = 0; link < 2 * cables.size(); ++link) {
      const Cable& cable = cables[link / 2];
      if (cable.failed == failed && cable.a != cable.b) ports_[next[tail(link)]++] = link;
    }
  }
}

void derive_levels(Topology& topology) {
  topology.heights = find_heights(topology);
  if (topology.level_names.empty()) name_levels(topology);
  derive_domains(topology);
}

void derive_parts(Topology& topology) {
  DisjointSets sets{topology.nodes()};
  for (const Cable& cable : topology.cables) {
    if (!cable.failed && topology.forwards(cable.a) && topology.forwards(cable.b)) {
      sets.union_set(cable.a, cable.b);
    }
  }
  topology.parts.resize(topology.nodes());
  for (NodeId node = 0; node < topology.nodes(); ++node) {
    topology.parts[node] = static_cast<NodeId>(sets.find_set(node));
  }
}

}  // namespace tutti::topology
