// Graphviz DOT. Nodes may say `kind=host` or `kind=switch` and their `order`; edges their
// `bandwidth` and `latency`.
#include <fmt/core.h>

#include <map>
#include <numeric>

#include "algorithms/base/text.hpp"
#include "sim/formats/importers/dot_parser.hpp"
#include "sim/formats/importers/dot_tokens.hpp"
#include "sim/formats/importers/format.hpp"

namespace tutti::topology {
namespace {

// If every arrow has one that points back, each two are one cable.
void merge_arrows(std::vector<Cable>& cables, std::vector<std::string>& notes) {
  std::map<std::pair<NodeId, NodeId>, int> balance;
  for (const Cable& cable : cables) {
    if (cable.a != cable.b) balance[std::minmax(cable.a, cable.b)] += cable.a < cable.b ? 1 : -1;
  }
  const bool paired =
      std::ranges::all_of(balance, [](const auto& entry) { return entry.second == 0; });
  if (paired) std::erase_if(cables, [](const Cable& cable) { return cable.a > cable.b; });
  notes.emplace_back(paired ? "Each pair of opposite arrows counts as one cable, with the first "
                              "node's bandwidth and latency."
                            : "Each arrow counts as one two-way cable.");
}

struct Neighbours {
  std::optional<NodeId> first;
  bool several = false;
  std::size_t cables = 0;
};

std::vector<Neighbours> neighbours_in(const dot::Drawing& drawing) {
  std::vector<Neighbours> all(drawing.vertices.size());
  for (const Cable& cable : drawing.cables) {
    for (const auto& [here, there] : {std::pair{cable.a, cable.b}, std::pair{cable.b, cable.a}}) {
      if (here == there || all[here].first.value_or(there) != there) all[here].several = true;
      if (!all[here].first) all[here].first = there;
      ++all[here].cables;
    }
  }
  return all;
}

// Of the nodes taken for switches, those with the fewest cables are the likeliest to be hosts, and
// come first.
void note_guesses(const dot::Drawing& drawing, const std::vector<Neighbours>& neighbours,
                  std::vector<std::string>& notes) {
  std::vector<NodeId> guessed;
  for (NodeId i = 0; i < neighbours.size(); ++i) {
    if (neighbours[i].several && !drawing.vertices[i].is_host) guessed.push_back(i);
  }
  std::ranges::stable_sort(guessed, {}, [&](NodeId i) { return neighbours[i].cables; });
  std::vector<std::string> names;
  names.reserve(guessed.size());
  for (const NodeId i : guessed) names.push_back(drawing.vertices[i].name);
  if (!names.empty()) {
    notes.push_back(
        fmt::format("A node with several neighbours is assumed to be a switch: {}. To make it a "
                    "host, give it kind=host.",
                    detail::first_few(names)));
  }
  if (!drawing.unused.empty()) {
    notes.push_back(fmt::format("These attributes are not used: {}.",
                                detail::joined({drawing.unused.begin(), drawing.unused.end()})));
  }
}

// Hosts come in their `order`, or else switch by switch.
Draft read_dot(const Source& source) {
  dot::Drawing drawing = dot::parse(source);
  Draft draft;
  const std::vector<dot::Vertex>& vertices = drawing.vertices;
  if (drawing.directed) merge_arrows(drawing.cables, draft.topology.notes);
  const std::vector<Neighbours> neighbours = neighbours_in(drawing);
  note_guesses(drawing, neighbours, draft.topology.notes);
  const auto is_host = [&](NodeId i) {
    return vertices[i].is_host.value_or(!neighbours[i].several);
  };
  const auto group = [&](NodeId i) -> const std::string& {
    return vertices[is_host(i) ? neighbours[i].first.value_or(i) : i].name;
  };
  std::vector<NodeId> order(vertices.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](NodeId a, NodeId b) {
    if (vertices[a].order != vertices[b].order)
      return vertices[a].order.value_or(UINT64_MAX) < vertices[b].order.value_or(UINT64_MAX);
    return group(a) != group(b) ? detail::naturally_before(group(a), group(b))
                                : detail::naturally_before(vertices[a].name, vertices[b].name);
  });

  std::vector<NodeId> nodes(vertices.size());
  std::size_t loose = 0;
  for (const NodeId i : order) {
    if (!neighbours[i].first && !vertices[i].is_host) {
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

}  // namespace

Format formats::dot() {
  return {"Graphviz DOT", {"uplink_bandwidth"}, topology::dot::opens_graph, read_dot};
}

}  // namespace tutti::topology
