#include "sim/model/graph_algorithms.hpp"

#include <boost/graph/boykov_kolmogorov_max_flow.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>
#include <boost/range/iterator_range.hpp>
#include <cmath>

namespace tutti::topology {
namespace {

// Arc 2i + 1 is the reverse of arc 2i, as with links.
struct Arc {
  std::uint32_t id = 0;
};
using Graph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Arc,
                                                 boost::no_property, NodeId, std::uint32_t>;
using Ends = std::vector<std::pair<NodeId, NodeId>>;

Graph graph_of(const Ends& ends, std::size_t nodes) {
  std::vector<Arc> arcs(ends.size());
  for (std::uint32_t i = 0; i < arcs.size(); ++i) arcs[i].id = i;
  return {boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), arcs.begin(),
          static_cast<NodeId>(nodes)};
}

Ends ends_of_links(const Topology& topology) {
  Ends ends(2 * topology.cables.size());
  for (LinkId link = 0; link < ends.size(); ++link)
    ends[link] = {topology.tail(link), topology.head(link)};
  return ends;
}

template <class T>
auto by_arc(std::vector<T>& values, const Graph& graph) {
  return boost::make_iterator_property_map(values.begin(), get(&Arc::id, graph));
}

}  // namespace

std::vector<double> latencies_from(const Topology& topology, NodeId source) {
  constexpr double never = 1e30;
  const Graph graph = graph_of(ends_of_links(topology), topology.nodes());
  std::vector<double> weights;
  for (const Cable& cable : topology.cables) {
    weights.insert(weights.end(), 2, cable.failed ? never : cable.latency.value);
  }
  std::vector<double> latencies(topology.nodes());
  boost::dijkstra_shortest_paths_no_color_map(
      graph, source, boost::weight_map(by_arc(weights, graph)).distance_map(latencies.data()));
  return latencies;
}

// The least cut is the greatest flow from a source at these hosts to a sink at those. Every host
// has arcs to both, which are opened for each question. Capacities are whole, so that sums are
// exact.
struct Separator::Network {
  Graph graph;
  NodeId source = 0;
  std::size_t first_host_arc = 0;
  double unit = 0;
  std::vector<std::int64_t> capacities;
  std::vector<std::int64_t> residuals;
  std::vector<Graph::edge_descriptor> reverses;
};

Separator::Separator(const Topology& topology) : network_(std::make_unique<Network>()) {
  Network& network = *network_;
  network.source = static_cast<NodeId>(topology.nodes());
  const NodeId sink = network.source + 1;
  Ends ends = ends_of_links(topology);
  network.first_host_arc = ends.size();
  for (HostId host = 0; host < topology.hosts; ++host) {
    ends.insert(ends.end(),
                {{network.source, host}, {host, network.source}, {host, sink}, {sink, host}});
  }
  network.graph = graph_of(ends, topology.nodes() + 2);
  network.reverses.resize(ends.size());
  for (const auto edge : boost::make_iterator_range(edges(network.graph))) {
    network.reverses[network.graph[edge].id ^ 1U] = edge;
  }
  double total = 1;
  for (const Cable& cable : topology.cables) total += cable.bandwidth.value;
  network.unit = std::exp2(std::ceil(std::log2(total)) - 58);
  for (const Cable& cable : topology.cables) {
    const bool carries = !cable.failed && cable.a != cable.b;
    network.capacities.insert(network.capacities.end(), 2,
                              carries ? std::llround(cable.bandwidth.value / network.unit) : 0);
  }
  network.residuals.resize(ends.size());
}

Separator::~Separator() = default;

Bandwidth Separator::between(std::span<const HostId> these, std::span<const HostId> those) {
  constexpr std::int64_t wide_open = std::int64_t{1} << 60;
  Network& network = *network_;
  network.capacities.resize(network.first_host_arc);
  network.capacities.resize(network.residuals.size());
  for (const HostId host : these) network.capacities[network.first_host_arc + 4 * host] = wide_open;
  for (const HostId host : those)
    network.capacities[network.first_host_arc + 4 * host + 2] = wide_open;
  Graph& graph = network.graph;
  const std::int64_t flow = boost::boykov_kolmogorov_max_flow(
      graph, by_arc(network.capacities, graph), by_arc(network.residuals, graph),
      by_arc(network.reverses, graph), get(boost::vertex_index, graph), network.source,
      network.source + 1);
  return {static_cast<double>(flow) * network.unit};
}

}  // namespace tutti::topology
