// Boost finds the articulation points, and its search tree tells how many hosts lie behind each. A
// host with several adapters joins their switches: its ranks can use whichever works.
#include "sim/model/weak_points.hpp"

#include <algorithm>
#include <boost/graph/biconnected_components.hpp>

#include "sim/model/boost_graph.hpp"

namespace tutti::topology {
namespace {

/// Counts of hosts in a node's subtree of the search.
struct HostsBelow {
  std::uint32_t all = 0;
  std::uint32_t own = 0;            ///< that have no other switch
  std::uint32_t cut_off = 0;        ///< other hosts that the node's loss parts from its parent
  std::uint32_t largest_piece = 0;  ///< of those
};

struct FinishOrder : boost::default_dfs_visitor {
  std::vector<NodeId>* nodes;
  void finish_vertex(NodeId node, const Topology& /*graph*/) const { nodes->push_back(node); }
};

}  // namespace

std::vector<Finding> single_points_of_failure(const Topology& topology) {
  std::vector<NodeId> children_first;
  std::vector<NodeId> parents(topology.nodes());
  std::vector<std::size_t> reached(topology.nodes());
  std::vector<std::size_t> earliest(topology.nodes());  // that its subtree has a cable to
  std::vector<NodeId> points;
  boost::articulation_points(topology, std::back_inserter(points),
                             boost::discover_time_map(reached.data())
                                 .lowpoint_map(earliest.data())
                                 .predecessor_map(parents.data())
                                 .visitor(FinishOrder{{}, &children_first}));

  std::vector<HostsBelow> below(topology.nodes());
  for (const NodeId node : children_first) {
    const std::uint32_t hosts = below[node].all += topology.is_host(node) ? 1 : 0;
    if (parents[node] == node) continue;
    HostsBelow& parent = below[parents[node]];
    parent.all += hosts;
    if (earliest[node] < reached[parents[node]]) continue;
    if (topology.is_host(node) && hosts == 1) {
      ++parent.own;
    } else {
      parent.cut_off += hosts;
      parent.largest_piece = std::max(parent.largest_piece, hosts);
    }
  }

  std::vector<Finding> findings;
  for (auto root = children_first.begin(), at = root; at != children_first.end(); ++at) {
    root = std::find_if(std::max(root, at), children_first.end(),
                        [&](NodeId node) { return parents[node] == node; });
    const NodeId node = *at;
    if (topology.is_host(node)) continue;
    const std::uint32_t hosts = below[*root].all;
    const auto report = [&](std::optional<std::size_t> cable, double together) {
      findings.push_back(
          {Finding::Kind::single_point_of_failure, node, {}, cable, together, 1.0 * hosts});
    };
    const std::uint32_t others = hosts - below[node].own;
    const std::uint32_t together =
        std::max(below[node].largest_piece, others - below[node].cut_off);
    if (together < others) report({}, together);

    // Boost takes parallel cables for one.
    const auto leads_up = [&](LinkId link) { return topology.head(link) == parents[node]; };
    const std::uint32_t larger_side = std::max(below[node].all, hosts - below[node].all);
    if (earliest[node] == reached[node] && !topology.is_host(parents[node]) &&
        larger_side < hosts && std::ranges::count_if(topology.ports(node), leads_up) == 1)
      report(*std::ranges::find_if(topology.ports(node), leads_up) / 2, larger_side);
  }
  return findings;
}

}  // namespace tutti::topology
