#include "sim/model/heights.hpp"

#include <algorithm>
#include <boost/graph/breadth_first_search.hpp>
#include <set>

#include "sim/model/boost_graph.hpp"
#include "sim/model/sets.hpp"

namespace tutti::topology {
namespace {

using Heights = std::vector<std::uint32_t>;

// A breadth-first search from the leaves, which does not pass through hosts.
Heights heights_above(const Topology& topology, const std::vector<NodeId>& leaves) {
  Heights heights(topology.nodes());
  for (const NodeId leaf : leaves) heights[leaf] = leaf_height;
  std::vector<boost::default_color_type> colours(topology.nodes(), boost::white_color);
  std::fill_n(colours.begin(), topology.hosts, boost::black_color);
  boost::queue<NodeId> queue;
  boost::breadth_first_visit(
      topology, leaves.begin(), leaves.end(), queue,
      boost::make_bfs_visitor(boost::record_distances(heights.data(), boost::on_tree_edge{})),
      colours.data());
  // Switches that reach no leaf lie just above all others.
  const std::uint32_t top = std::ranges::max(heights) + 1;
  for (std::size_t node = topology.hosts; node < topology.nodes(); ++node)
    heights[node] = std::min(heights[node] == 0 ? top : heights[node], max_height);
  return heights;
}

// The number of host cables on the switch of the median host cable.
std::uint32_t usual_host_cables(std::vector<std::uint32_t> by_switch) {
  std::ranges::sort(by_switch);
  std::uint64_t all = 0;
  for (const std::uint32_t count : by_switch) all += count;
  std::uint64_t so_far = 0;
  return *std::ranges::find_if(by_switch,
                               [&](std::uint32_t count) { return 2 * (so_far += count) >= all; });
}

// In a torus or a dragonfly, most cables of a switch with hosts lead to others of its kind.
bool has_switches_above_leaves(const Topology& topology, const Heights& heights) {
  std::ptrdiff_t upwards = 0;
  for (const Cable& cable : topology.cables) {
    const auto [low, high] = std::minmax(heights[cable.a], heights[cable.b]);
    if (low == leaf_height && cable.a != cable.b) upwards += high > low ? 1 : -2;
  }
  return upwards > 0;
}

}  // namespace

Heights with_empty_leaves(const Topology& topology, Heights heights) {
  // Unlike a core, a leaf joins no pods.
  DisjointSets pods{topology.nodes()};
  for (const Cable& cable : topology.cables) {
    if (std::minmax(heights[cable.a], heights[cable.b]) == std::minmax(leaf_height, spine_height))
      pods.union_set(cable.a, cable.b);
  }
  for (auto node = static_cast<NodeId>(topology.hosts); node < topology.nodes(); ++node) {
    if (heights[node] != spine_height + 1) continue;
    std::set<std::size_t> joined;
    for (const LinkId link : topology.all_ports(node)) {
      if (!topology.is_host(topology.head(link))) joined.insert(pods.find_set(topology.head(link)));
    }
    if (joined.size() == 1) heights[node] = leaf_height;
  }
  return heights;
}

// A switch with hosts is a leaf, except that subnet managers and storage are often plugged into
// spines and cores. Those have fewer hosts than the usual leaf, and join several leaves or pods.
Heights find_heights(const Topology& topology) {
  std::vector<std::uint32_t> host_cables(topology.nodes());
  for (HostId host = 0; host < topology.hosts; ++host) {
    for (const LinkId link : topology.ports(host))
      host_cables[topology.head(link)] += topology.is_host(topology.head(link)) ? 0 : 1;
  }
  const std::uint32_t usual = usual_host_cables(host_cables);
  std::vector<NodeId> leaves;
  std::vector<NodeId> candidates;
  for (NodeId node = 0; node < topology.nodes(); ++node) {
    if (host_cables[node] > 0) (host_cables[node] < usual ? candidates : leaves).push_back(node);
  }
  Heights heights = heights_above(topology, leaves);
  if (candidates.empty()) return heights;

  const bool is_tree = has_switches_above_leaves(topology, heights);
  const Heights tiers = with_empty_leaves(topology, heights);
  for (const NodeId node : candidates) {
    std::set<NodeId> below;
    for (const LinkId link : topology.ports(node)) {
      if (heights[topology.head(link)] + 1 == heights[node] &&
          !topology.is_host(topology.head(link)))
        below.insert(topology.head(link));
    }
    const bool is_upper = tiers[node] == spine_height ||
                          (tiers[node] == spine_height + 1 && 2 * host_cables[node] <= usual);
    if (!is_tree || !is_upper || below.size() < 2) leaves.push_back(node);
  }
  return heights_above(topology, leaves);
}

}  // namespace tutti::topology
