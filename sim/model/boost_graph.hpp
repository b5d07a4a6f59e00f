// Makes a Topology an undirected graph for Boost.Graph: nodes are its vertices, and working cables
// its edges. Only the files that call Boost's algorithms include this, since it is slow to compile.
#pragma once

#include <boost/graph/graph_traits.hpp>
#include <boost/graph/properties.hpp>
#include <boost/iterator/counting_iterator.hpp>
#include <boost/iterator/transform_iterator.hpp>
#include <boost/property_map/property_map.hpp>

#include "sim/model/topology.hpp"

namespace tutti::topology {

/// Enumerates switches before hosts, so that a search of the whole graph starts at a switch.
struct SwitchesFirst {
  NodeId hosts = 0;
  NodeId nodes = 1;
  NodeId operator()(NodeId index) const { return (index + hosts) % nodes; }
};

}  // namespace tutti::topology

template <>
struct boost::graph_traits<tutti::topology::Topology> {
  struct traversal_category : incidence_graph_tag, vertex_list_graph_tag, edge_list_graph_tag {};
  using directed_category = undirected_tag;
  using edge_parallel_category = allow_parallel_edge_tag;
  using vertex_descriptor = tutti::topology::NodeId;
  using edge_descriptor = tutti::topology::LinkId;
  using vertex_iterator =
      transform_iterator<tutti::topology::SwitchesFirst, counting_iterator<vertex_descriptor>>;
  using edge_iterator = counting_iterator<edge_descriptor>;
  using out_edge_iterator = const edge_descriptor*;
  using vertices_size_type = std::size_t;
  using edges_size_type = std::size_t;
  using degree_size_type = std::size_t;

  static vertex_descriptor null_vertex() { return UINT32_MAX; }
};

template <>
struct boost::graph_traits<const tutti::topology::Topology>
    : graph_traits<tutti::topology::Topology> {};

template <>
struct boost::property_map<tutti::topology::Topology, boost::vertex_index_t> {
  using type = typed_identity_property_map<tutti::topology::NodeId>;
  using const_type = type;
};

namespace tutti::topology {

using GraphTraits = boost::graph_traits<Topology>;

inline std::size_t num_vertices(const Topology& graph) { return graph.nodes(); }
inline std::pair<GraphTraits::vertex_iterator, GraphTraits::vertex_iterator> vertices(
    const Topology& graph) {
  const SwitchesFirst order{static_cast<NodeId>(graph.hosts), static_cast<NodeId>(graph.nodes())};
  return {{NodeId{0}, order}, {order.nodes, order}};
}

/// Both directions of every cable, failed ones too: Boost uses these only to fill maps by edge.
inline std::size_t num_edges(const Topology& graph) { return graph.first_gpu_link(); }
inline std::pair<GraphTraits::edge_iterator, GraphTraits::edge_iterator> edges(
    const Topology& graph) {
  return {LinkId{0}, graph.first_gpu_link()};
}

inline std::size_t out_degree(NodeId node, const Topology& graph) {
  return graph.ports(node).size();
}
inline std::pair<const LinkId*, const LinkId*> out_edges(NodeId node, const Topology& graph) {
  const std::span<const LinkId> ports = graph.ports(node);
  return {ports.data(), ports.data() + ports.size()};
}
inline NodeId source(LinkId link, const Topology& graph) { return graph.tail(link); }
inline NodeId target(LinkId link, const Topology& graph) { return graph.head(link); }

inline boost::typed_identity_property_map<NodeId> get(boost::vertex_index_t /*property*/,
                                                      const Topology& /*graph*/) {
  return {};
}

}  // namespace tutti::topology
