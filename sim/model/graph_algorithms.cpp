#include "sim/model/graph_algorithms.hpp"

#include <boost/graph/boykov_kolmogorov_max_flow.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>
#include <boost/property_map/function_property_map.hpp>
#include <cmath>

#include "sim/model/boost_graph.hpp"

namespace tutti::topology {

std::vector<double> latencies_from(const Topology& topology, NodeId from) {
  std::vector<double> latencies(topology.nodes());
  const auto weights = boost::make_function_property_map<LinkId>(
      [&](LinkId link) { return topology.cables[link / 2].latency.value; });
  boost::dijkstra_shortest_paths_no_color_map(
      topology, from, boost::weight_map(weights).distance_map(latencies.data()));
  return latencies;
}

// The least cut is the greatest flow from a source at these hosts to a sink at those. Every host
// gets a cable from the source and one to the sink, which are opened for each question. Capacities
// are whole numbers, so that sums are exact.
Separator::Separator(const Topology& topology) : first_host_link_(topology.first_gpu_link()) {
  double total = 1;
  for (const Cable& cable : topology.cables) total += cable.bandwidth.value;
  unit_ = std::exp2(std::ceil(std::log2(total)) - 58);
  for (const Cable& cable : topology.cables)
    capacities_.insert(capacities_.end(), 2, std::llround(cable.bandwidth.value / unit_));

  const auto start = static_cast<NodeId>(topology.nodes());
  graph_.hosts = topology.hosts;
  graph_.names.resize(start + 2);
  graph_.cables = topology.cables;
  for (HostId host = 0; host < topology.hosts; ++host)
    graph_.cables.insert(graph_.cables.end(), {{start, host}, {host, start + 1}});
  graph_.index_ports();
}

Bandwidth Separator::between(std::span<const HostId> these, std::span<const HostId> those) {
  constexpr std::int64_t wide_open = std::int64_t{1} << 60;
  capacities_.resize(first_host_link_);
  capacities_.resize(num_edges(graph_));
  for (const HostId host : these) capacities_[first_host_link_ + (4 * host)] = wide_open;
  for (const HostId host : those) capacities_[first_host_link_ + (4 * host) + 2] = wide_open;
  std::vector<std::int64_t> residuals(capacities_.size());
  const auto start = static_cast<NodeId>(graph_.nodes() - 2);
  const std::int64_t flow = boost::boykov_kolmogorov_max_flow(
      graph_, capacities_.data(), residuals.data(),
      boost::make_function_property_map<LinkId>([](LinkId link) { return link ^ 1U; }),
      get(boost::vertex_index, graph_), start, start + 1);
  return {static_cast<double>(flow) * unit_};
}

}  // namespace tutti::topology
