#include "verify/symbolic/happens_before.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <boost/graph/adjacency_list.hpp>
#include <boost/range/iterator_range.hpp>

namespace tutti::verify {
namespace {

struct Event {
  enum class Kind : std::uint8_t { start, post, await, split, join, set, see, finish };

  Kind kind = Kind::start;
  Moment moment{};
  std::uint32_t subject = 0;  ///< an operation, a signal, or the strand that is forked or joined
};

// Vertices are in the order of time, which is topological: rank r starts at vertex r.
using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, Event>;
using Vertex = Graph::vertex_descriptor;
using enum Event::Kind;

std::vector<Event> events_of(const Trace& trace) {
  constexpr std::uint32_t last = ~std::uint32_t{0};
  std::vector<Event> events;
  for (StrandId id = 0; const Strand& strand : trace.strands) {
    events.push_back(strand.forked ? Event{split, strand.forked, id} : Event{start, {id, 0}});
    if (strand.joined) events.push_back({join, strand.joined, id});
    if (!strand.forked) events.push_back({finish, {id, last}});
    ++id;
  }
  for (EntryId id = 0; const TraceEntry& entry : trace.entries) {
    events.push_back({post, entry.posted, id});
    if (entry.awaited) events.push_back({await, entry.awaited, id});
    ++id;
  }
  for (std::uint32_t id = 0; const Signal& signal : trace.signals) {
    events.push_back({set, signal.set, id});
    for (const Moment seen : signal.seen) events.push_back({see, seen, id});
    ++id;
  }
  std::ranges::stable_sort(events, {}, [](const Event& event) { return event.moment.time; });
  return events;
}

Graph graph_of(const Trace& trace) {
  const std::vector<Event> events = events_of(trace);
  Graph graph{events.size()};
  std::vector<Vertex> latest(trace.strands.size());
  std::vector<Vertex> posts(trace.entries.size());
  std::vector<Vertex> sets(trace.signals.size());
  for (Vertex vertex = 0; vertex < events.size(); ++vertex) {
    const Event& event = graph[vertex] = events[vertex];
    const Vertex previous = std::exchange(latest[event.moment.strand], vertex);
    if (event.kind != start) add_edge(previous, vertex, graph);
    if (event.kind == split) latest[event.subject] = vertex;
    if (event.kind == join) add_edge(latest[event.subject], vertex, graph);
    if (event.kind == post) posts[event.subject] = vertex;
    if (event.kind == set) sets[event.subject] = vertex;
    if (event.kind == see) add_edge(sets[event.subject], vertex, graph);
    if (event.kind != await) continue;
    const TraceEntry& entry = trace.entries[event.subject];
    if (!entry.sends() && entry.partner != no_entry) add_edge(posts[entry.partner], vertex, graph);
  }
  return graph;
}

std::string label_of(const Event& event, const Trace& trace) {
  switch (event.kind) {
    case start: return "start";
    case split: return "fork";
    case join: return "join";
    case set: return "set event";
    case see: return "await event";
    case finish: return "end";
    case await: return "await " + trace.action_of(event.subject);
    case post: break;
  }
  std::string site = trace.site_of(event.subject);
  site.erase(0, site.rfind('/', site.find(':')) + 1);
  std::erase_if(site, [](char c) { return c == '"' || c == '\\'; });
  return fmt::format("{}\\n{}", trace.action_of(event.subject), site);
}

}  // namespace

std::optional<Overtaking> find_overtaking(const Trace& trace) {
  const Graph graph = graph_of(trace);
  std::vector<boost::dynamic_bitset<>> started(num_vertices(graph),
                                               boost::dynamic_bitset<>(trace.ranks()));
  for (const Vertex vertex : boost::make_iterator_range(vertices(graph))) {
    const Event& event = graph[vertex];
    if (event.kind == start) started[vertex].set(vertex);
    if (event.kind == finish && !started[vertex].all()) {
      return Overtaking{static_cast<Rank>(event.moment.strand),
                        static_cast<Rank>((~started[vertex]).find_first())};
    }
    for (const Vertex next : boost::make_iterator_range(adjacent_vertices(vertex, graph))) {
      started[next] |= started[vertex];
    }
  }
  return std::nullopt;
}

std::string to_dot(const Trace& trace, std::span<const EntryId> marked) {
  const Graph graph = graph_of(trace);
  const auto rank_of = [&](Vertex v) { return trace.strands[graph[v].moment.strand].rank; };
  std::vector<bool> has_ended(trace.ranks(), true);
  for (EntryId id = 0; id < trace.entries.size(); ++id) {
    if (!trace.entries[id].awaited) has_ended[trace.rank_of(id)] = false;
  }
  const auto is_drawn = [&](Vertex v) { return graph[v].kind != finish || has_ended[rank_of(v)]; };

  std::vector<std::string> boxes(trace.ranks());
  std::string arrows;
  for (const Vertex vertex : boost::make_iterator_range(vertices(graph))) {
    const Event& event = graph[vertex];
    if (!is_drawn(vertex)) continue;
    const bool is_marked = event.kind == post && std::ranges::count(marked, event.subject) != 0;
    boxes[rank_of(vertex)] += fmt::format(
        "    e{} [label=\"{}\"{}{}];\n", vertex, label_of(event, trace),
        event.kind == post ? "" : ", shape=plaintext", is_marked ? ", color=red, penwidth=2" : "");
    for (const Vertex next : boost::make_iterator_range(adjacent_vertices(vertex, graph))) {
      if (!is_drawn(next)) continue;
      arrows += fmt::format("  e{} -> e{}{};\n", vertex, next,
                            rank_of(next) == rank_of(vertex) ? "" : " [color=blue]");
    }
  }
  std::string dot = "digraph happens_before {\n  node [shape=box, fontname=Helvetica];\n";
  for (Rank rank = 0; rank < trace.ranks(); ++rank) {
    dot += fmt::format("  subgraph cluster_{0} {{\n    label=\"rank {0}\";\n{1}  }}\n", rank,
                       boxes[rank]);
  }
  return dot + arrows + "}\n";
}

}  // namespace tutti::verify
