#include "sim/model/graph_algorithms.hpp"

#include <boost/graph/boykov_kolmogorov_max_flow.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>
#include <boost/property_map/function_property_map.hpp>
#include <cmath>

#include "sim/model/boost_graph.hpp"

namespace tutti::topology {
namespace {

// Capacities are whole numbers, so that sums are exact. The last two nodes are the source and the
// sink.
std::int64_t max_flow(const Topology& graph, std::vector<std::int64_t>& capacities,
                      std::vector<std::int64_t>& residuals) {
  residuals.resize(capacities.size());
  const auto start = static_cast<NodeId>(graph.nodes() - 2);
  return boost::boykov_kolmogorov_max_flow(
      graph, capacities.data(), residuals.data(),
      boost::make_function_property_map<LinkId>([](LinkId link) { return link ^ 1U; }),
      get(boost::vertex_index, graph), start, start + 1);
}

struct InheritCentre : boost::default_bfs_visitor {
  explicit InheritCentre(std::vector<int>& by_node) : nearest(&by_node) {}
  void tree_edge(LinkId link, const Topology& graph) const {
    (*nearest)[graph.head(link)] = (*nearest)[graph.tail(link)];
  }

  std::vector<int>* nearest;
};

}  // namespace

std::vector<double> latencies_from(const Topology& topology, NodeId from) {
  std::vector<double> latencies(topology.nodes());
  const auto weights = boost::make_function_property_map<LinkId>(
      [&](LinkId link) { return topology.cables[link / 2].latency.value; });
  boost::dijkstra_shortest_paths_no_color_map(
      topology, from, boost::weight_map(weights).distance_map(latencies.data()));
  return latencies;
}

std::vector<int> nearest_of(const Topology& topology, std::span<const NodeId> centres) {
  std::vector<int> nearest(topology.nodes(), -1);
  for (int place = 0; const NodeId centre : centres) nearest[centre] = place++;
  std::vector<boost::default_color_type> colours(topology.nodes(), boost::white_color);
  boost::queue<NodeId> queue;
  boost::breadth_first_visit(topology, centres.begin(), centres.end(), queue,
                             InheritCentre{nearest}, colours.data());
  return nearest;
}

// Every node with ranks gets a cable from the source and one to the sink. Each such node is the
// sink in turn. It then joins the source, since all cuts that leave it outside have been seen, and
// that keeps the later flows short.
// Source: Hao and Orlin, "A faster algorithm for finding the minimum cut in a directed graph",
// 1994.
class CutFinder::Flows {
 public:
  explicit Flows(const CutFinder& finder) : finder_(finder) {
    double total = 1;
    for (const Cable& cable : finder.cables_)
      total += cable.bandwidth.value < infinity ? cable.bandwidth.value : 0;
    unit_ = std::exp2(std::ceil(std::log2(total)) - finite_bits);
    for (const Cable& cable : finder.cables_)
      capacities_.insert(capacities_.end(), 2, units_of(cable.bandwidth.value));
    const auto start = static_cast<NodeId>(finder.ranks_.size());
    graph_.names.resize(start + 2);
    graph_.cables = finder.cables_;
    for (NodeId node = 0; node < start; ++node) {
      if (finder.ranks_[node] == 0) continue;
      terminals.push_back(node);
      graph_.cables.insert(graph_.cables.end(), {{start, node}, {node, start + 1}});
    }
    graph_.index_ports();
    capacities_.resize(num_edges(graph_));
  }

  // The first `joined` terminals are inside, and terminal `sink` is outside. Every other rank may
  // be left outside at the price of `supply`.
  Cut least(std::size_t joined, std::size_t sink, double supply) {
    for (std::size_t i = 0; i < terminals.size(); ++i) {
      const std::size_t link = (2 * finder_.cables_.size()) + (4 * i);
      capacities_[link] = units_of(i < joined ? infinity : supply * finder_.ranks_[terminals[i]]);
      capacities_[link + 2] = i == sink ? 4 * units_of(infinity) : 0;
    }
    max_flow(graph_, capacities_, residuals_);
    std::vector<bool> is_inside(graph_.nodes());
    std::vector<NodeId> reached{static_cast<NodeId>(graph_.nodes() - 2)};
    is_inside[reached[0]] = true;
    for (std::size_t i = 0; i < reached.size(); ++i) {
      for (const LinkId link : graph_.ports(reached[i])) {
        if (residuals_[link] == 0 || is_inside[graph_.head(link)]) continue;
        is_inside[graph_.head(link)] = true;
        reached.push_back(graph_.head(link));
      }
    }
    Cut cut{0, 0};
    for (const NodeId node : terminals) cut.ranks += is_inside[node] ? finder_.ranks_[node] : 0;
    for (const Cable& cable : finder_.cables_)
      cut.capacity += is_inside[cable.a] != is_inside[cable.b] ? cable.bandwidth.value : 0;
    return cut.ranks == 0 || is_inside[terminals[sink]] ? Cut{} : cut;
  }

  std::vector<NodeId> terminals;

 private:
  static constexpr int finite_bits = 44;

  // Infinity is more than all finite cables together, and many thousands of it still fit.
  std::int64_t units_of(double capacity) const {
    return std::llround(std::min(capacity / unit_, std::exp2(finite_bits + 1)));
  }

  const CutFinder& finder_;
  Topology graph_;
  double unit_ = 0;
  std::vector<std::int64_t> capacities_;
  std::vector<std::int64_t> residuals_;
};

NodeId CutFinder::add_node() {
  ranks_.push_back(0);
  return static_cast<NodeId>(ranks_.size() - 1);
}

CutFinder::Cut CutFinder::narrowest() const {
  Flows flows{*this};
  Cut best;
  for (std::size_t sink = 1; sink < flows.terminals.size(); ++sink)
    best = std::ranges::min(best, flows.least(sink, sink, 0), {}, &Cut::capacity);
  return best;
}

// If every rank can send at the rate of the best cut so far, no cut is more crowded. Otherwise the
// flow shows one that is, as in Newton's method.
CutFinder::Cut CutFinder::most_crowded(std::optional<NodeId> outside) const {
  Flows flows{*this};
  const auto rate_of = [](Cut cut) { return cut.capacity / cut.ranks; };
  Cut best;
  for (std::size_t sink = 0; sink < flows.terminals.size(); ++sink) {
    if (outside && flows.terminals[sink] != *outside) continue;
    for (;;) {
      const Cut found = flows.least(outside ? 0 : sink, sink, rate_of(best));
      if (!(rate_of(found) < rate_of(best))) break;
      best = found;
    }
  }
  return best;
}

// The least cut is the greatest flow from a source at these hosts to a sink at those. Every host
// gets a cable from the source and one to the sink, which are opened for each question.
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
  std::vector<std::int64_t> residuals;
  return {static_cast<double>(max_flow(graph_, capacities_, residuals)) * unit_};
}

}  // namespace tutti::topology
