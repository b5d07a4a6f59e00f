// Graphviz DOT, parsed by Boost.Graph. Nodes may say `kind=host` or `kind=switch` and their
// `order`; edges their `bandwidth` and `latency`.
#include <fmt/core.h>

#include <algorithm>
#include <boost/graph/graphviz.hpp>
#include <map>
#include <numeric>
#include <unordered_map>

#include "algorithms/base/text.hpp"
#include "sim/formats/importers/dot_text.hpp"
#include "sim/formats/importers/format.hpp"

namespace tutti::topology {
namespace {

// `graph`, `digraph` or nothing, for the line that opens a graph.
std::string opening_of(std::string_view line) {
  const std::string lower = detail::to_lower(line.substr(0, 40));
  const std::string_view start =
      detail::trim(std::string_view{lower}.substr(lower.starts_with("strict") ? 6 : 0));
  const std::string_view word = start.substr(0, start.find_first_of(" \t{\""));
  const bool is_yaml_key = detail::trim(start.substr(word.size())).starts_with(':');
  return (word == "graph" || word == "digraph") && !is_yaml_key ? std::string{word} : "";
}

struct Vertex {
  std::string name;
  std::optional<bool> is_host{};
  std::uint64_t order = UINT64_MAX;
  std::optional<std::uint32_t> neighbour{};
  bool has_several_neighbours = false;
};

// What Boost's parser fills. Cables join indices of `vertices`.
class Drawing final : public boost::detail::graph::mutate_graph {
 public:
  using Edge = boost::detail::graph::edge_t;

  explicit Drawing(bool directed) : directed_(directed) {}

  bool is_directed() const override { return directed_; }
  void do_add_vertex(const std::string& id) override {
    indices_.emplace(id, static_cast<std::uint32_t>(vertices.size()));
    std::string& name = vertices.emplace_back().name;
    for (std::size_t i = 0; i < id.size(); i += id.compare(i, 2, "\\\\") == 0 ? 2 : 1)
      name += id[i];
    if (name.empty()) throw InputError("a node has an empty name");
  }
  void do_add_edge(const Edge& /*edge*/, const std::string& from, const std::string& to) override {
    cables.push_back({.a = indices_.at(from), .b = indices_.at(to)});
  }
  void set_node_property(const std::string& key, const std::string& id,
                         const std::string& value) override {
    Vertex& vertex = vertices[indices_.at(id)];
    const std::string name = detail::to_lower(key);
    if (name == "order") vertex.order = detail::parse_count(value);
    if (name != "kind" && name != "type") return;
    const std::string kind = detail::to_lower(value);
    if (kind == "host" || kind == "node" || kind == "server") vertex.is_host = true;
    if (kind == "switch" || kind == "router") vertex.is_host = false;
  }
  // An edge's properties come straight after it.
  void set_edge_property(const std::string& key, const Edge& /*edge*/,
                         const std::string& value) override {
    Cable& cable = cables.back();
    const std::string name = detail::to_lower(key);
    try {
      if (name == "bandwidth") cable.bandwidth = parse_bandwidth(value);
      if (name == "latency") cable.latency = parse_seconds(value);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{} of {}--{}: {}", name, vertices[cable.a].name,
                                   vertices[cable.b].name, error.what()));
    }
  }
  void set_graph_property(const std::string& /*key*/, const std::string& /*value*/) override {}
  void finish_building_graph() override {}

  std::vector<Vertex> vertices;
  std::vector<Cable> cables;

 private:
  bool directed_;
  std::unordered_map<std::string, std::uint32_t> indices_;
};

// If every arrow has one that points back, each two are one cable.
void merge_arrows(std::vector<Cable>& cables, std::vector<std::string>& notes) {
  std::map<std::pair<NodeId, NodeId>, int> balance;
  for (const Cable& cable : cables) {
    if (cable.a != cable.b) balance[std::minmax(cable.a, cable.b)] += cable.a < cable.b ? 1 : -1;
  }
  const bool paired =
      std::ranges::all_of(balance, [](const auto& entry) { return entry.second == 0; });
  if (paired) std::erase_if(cables, [](const Cable& cable) { return cable.a > cable.b; });
  notes.emplace_back(paired ? "Each two opposite arrows count as one cable."
                            : "Each arrow counts as one two-way cable.");
}

// Hosts come in their `order`, or else switch by switch.
Draft draft_of(Drawing& drawing) {
  Draft draft;
  std::vector<Vertex>& vertices = drawing.vertices;
  if (drawing.is_directed()) merge_arrows(drawing.cables, draft.topology.notes);
  for (const Cable& cable : drawing.cables) {
    for (const auto& [here, there] : {std::pair{cable.a, cable.b}, std::pair{cable.b, cable.a}}) {
      if (here == there || vertices[here].neighbour.value_or(there) != there)
        vertices[here].has_several_neighbours = true;
      if (!vertices[here].neighbour) vertices[here].neighbour = there;
    }
  }
  const auto is_host = [&](std::uint32_t i) {
    return vertices[i].is_host.value_or(!vertices[i].has_several_neighbours);
  };
  const auto group = [&](std::uint32_t i) -> const std::string& {
    return vertices[is_host(i) ? vertices[i].neighbour.value_or(i) : i].name;
  };
  std::vector<std::uint32_t> order(vertices.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::uint32_t a, std::uint32_t b) {
    if (vertices[a].order != vertices[b].order) return vertices[a].order < vertices[b].order;
    return group(a) != group(b) ? detail::naturally_before(group(a), group(b))
                                : detail::naturally_before(vertices[a].name, vertices[b].name);
  });
  std::vector<NodeId> nodes(vertices.size());
  std::size_t loose = 0;
  for (const std::uint32_t i : order) {
    if (!vertices[i].neighbour && !vertices[i].is_host) {
      ++loose;
    } else {
      nodes[i] = is_host(i) ? draft.add_host(vertices[i].name) : draft.add_switch(vertices[i].name);
    }
  }
  if (loose > 0)
    draft.topology.notes.push_back(
        fmt::format("{} nodes with no edge and no kind are left out.", loose));
  for (Cable& cable : drawing.cables) {
    cable.a = nodes[cable.a];
    cable.b = nodes[cable.b];
  }
  draft.topology.cables = std::move(drawing.cables);
  return draft;
}

Draft read_dot(const Source& source) {
  std::string_view text;
  source.for_each_line([&](std::string_view line) {
    text = source.text.substr(static_cast<std::size_t>(line.data() - source.text.data()));
    return opening_of(line).empty();
  });
  Drawing drawing{opening_of(text.substr(0, text.find('\n'))) == "digraph"};
  try {
    boost::detail::graph::read_graphviz_new(prepared_for_boost(text), &drawing);
    return draft_of(drawing);
  } catch (const InputError& error) {
    source.fail(0, error.what());
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    source.fail(0, fmt::format("this is not valid DOT: {:.200}", error.what()));
  }
}

}  // namespace

Format formats::dot() {
  return {"Graphviz DOT",
          {"uplink_bandwidth"},
          [](std::string_view line) { return !opening_of(line).empty(); },
          read_dot};
}

}  // namespace tutti::topology
