#include "sim/formats/importers/dot_parser.hpp"

#include <fmt/core.h>

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "algorithms/base/place.hpp"
#include "algorithms/base/text.hpp"
#include "sim/formats/importers/dot_tokens.hpp"

namespace tutti::topology::dot {
namespace {

constexpr std::size_t max_depth = 32;
constexpr std::size_t max_edges = std::size_t{1} << 20;
constexpr std::size_t max_names = 2 * max_edges;
constexpr std::size_t max_mentions = 16 * max_edges;
constexpr std::size_t max_unused = 20;

void check_count(std::size_t count, std::size_t limit, std::string_view what) {
  if (count > limit)
    throw InputError(fmt::format("the graph has more {} than the limit of {}", what, limit));
}

struct Attributes {
  std::optional<bool> is_host;
  std::optional<std::uint64_t> order;
  std::optional<Bandwidth> bandwidth;
  std::optional<Seconds> latency;

  void apply_to(Vertex& vertex) const {
    if (is_host) vertex.is_host = is_host;
    if (order) vertex.order = order;
  }
  void apply_to(Cable& cable) const {
    cable.bandwidth = bandwidth.value_or(cable.bandwidth);
    cable.latency = latency.value_or(cable.latency);
  }
};

enum class Owner : std::uint8_t { graph, node, edge };

class Parser {
 public:
  explicit Parser(Tokens& tokens) : tokens_(tokens) {}

  Drawing read() {
    strict_ = tokens_.take("strict");
    drawing_.directed = tokens_.take().is("digraph");
    if (tokens_.peek().is_name()) tokens_.take();
    Attributes defaults;
    read_body(defaults, 0);
    refuse_more();
    return std::move(drawing_);
  }

 private:
  // Ranges of `mentions_`, so that a subgraph's nodes are listed only if an edge needs them.
  using Ranges = std::vector<std::pair<std::size_t, std::size_t>>;
  struct Subgraph {
    Attributes defaults;
    Ranges ranges{};
  };

  [[noreturn]] void refuse(std::string_view expected) {
    const Token& found = tokens_.peek();
    if (found.kind == Token::Kind::end)
      throw InputError("the graph lacks its closing }; is the file cut short?");
    throw InputError(
        fmt::format("this is not valid DOT: expected {}, not '{:.40}'", expected, found.text));
  }

  void refuse_more() {
    if (opens_graph(tokens_.rest().substr(0, 40)))
      throw InputError("a second graph starts here; a file describes one cluster");
    bool has_more = false;
    Source{tokens_.rest(), ""}.for_each_line([&](std::string_view line) {
      has_more = !is_shell_prompt(line) && line != ";";
      return !has_more;
    });
    if (has_more) throw InputError("text follows the graph's closing }");
  }

  std::string take_name() {
    if (!tokens_.peek().is_name()) refuse("a name");
    return tokens_.take().text;
  }

  void read_body(Attributes& defaults, std::size_t depth) {
    if (depth == max_depth)
      throw InputError(fmt::format("the nesting is deeper than the limit of {}", max_depth));
    if (!tokens_.take("{")) refuse("{");
    while (!tokens_.take("}")) {
      if (tokens_.take("graph")) {
        read_attributes(defaults, Owner::graph);
      } else if (tokens_.take("node")) {
        read_attributes(defaults, Owner::node);
      } else if (tokens_.take("edge")) {
        read_attributes(defaults, Owner::edge);
      } else if (!tokens_.take(";")) {
        read_statement(defaults, depth);
      }
    }
  }

  void read_statement(const Attributes& defaults, std::size_t depth) {
    const bool of_subgraph = !tokens_.peek().is_name() || tokens_.peek().is("subgraph");
    std::vector<const Ranges*> operands;
    std::deque<Ranges> unnamed;
    do {
      operands.push_back(&read_operand(defaults, depth, unnamed.emplace_back()));
      check_count(operands.size(), max_edges, "edges");
    } while (take_edge_sign());

    Attributes own;
    if (operands.size() == 1) {
      read_attributes(own, Owner::node);
      if (of_subgraph) return;
      for (const NodeId node : nodes_of(*operands[0])) own.apply_to(drawing_.vertices[node]);
      return;
    }
    std::vector<NodeId> tails = nodes_of(*operands[0]);
    const std::vector<NodeId> second = nodes_of(*operands[1]);
    read_attributes(own, Owner::edge,
                    tails.empty() || second.empty()
                        ? ""
                        : fmt::format(" of {}--{}", drawing_.vertices[tails[0]].name,
                                      drawing_.vertices[second[0]].name));
    for (const Ranges* operand : std::span{operands}.subspan(1)) {
      std::vector<NodeId> heads = nodes_of(*operand);
      check_count(edges_ += tails.size() * heads.size(), max_edges, "edges");
      for (const NodeId tail : tails) {
        for (const NodeId head : heads) own.apply_to(cable_between(tail, head, defaults));
      }
      tails = std::move(heads);
    }
  }

  bool take_edge_sign() {
    const std::string_view sign = drawing_.directed ? "->" : "--";
    if (tokens_.peek().is(drawing_.directed ? "--" : "->")) refuse(sign);
    return tokens_.take(sign);
  }

  const Ranges& read_operand(const Attributes& defaults, std::size_t depth, Ranges& unnamed) {
    const std::size_t first = mentions_.size();
    if (tokens_.take("subgraph") && tokens_.peek().is_name()) {
      Subgraph& named = subgraphs_.try_emplace(take_name(), Subgraph{defaults}).first->second;
      check_count(subgraphs_.size(), max_names, "names");
      if (!tokens_.peek().is("{")) return named.ranges;
      read_body(named.defaults, depth + 1);
      if (mentions_.size() > first) named.ranges.emplace_back(first, mentions_.size());
      return named.ranges;
    }
    if (tokens_.peek().is("{")) {
      Attributes inner = defaults;
      read_body(inner, depth + 1);
    } else {
      read_nodes(defaults);
    }
    return unnamed = {{first, mentions_.size()}};
  }

  // Reads a list of nodes, or skips `name = value`, which is an attribute of the graph.
  void read_nodes(const Attributes& defaults) {
    do {
      const std::string name = take_name();
      if (tokens_.take("=")) return static_cast<void>(take_name());
      while (tokens_.take(":")) take_name();
      mention(name, defaults);
    } while (tokens_.take(","));
  }

  void mention(const std::string& name, const Attributes& defaults) {
    if (name.empty()) throw InputError("a node has an empty name");
    const auto [known, is_new] = nodes_.try_emplace(name, static_cast<NodeId>(nodes_.size()));
    if (is_new) defaults.apply_to(drawing_.vertices.emplace_back(Vertex{name}));
    mentions_.push_back(known->second);
    check_count(nodes_.size(), max_names, "names");
    check_count(mentions_.size(), max_mentions, "mentions of nodes");
  }

  std::vector<NodeId> nodes_of(const Ranges& ranges) {
    std::vector<NodeId> nodes;
    std::unordered_set<NodeId> seen;
    for (const auto& [first, last] : ranges) {
      check_count(listed_ += last - first, max_mentions, "mentions of nodes");
      for (std::size_t i = first; i < last; ++i) {
        if (seen.insert(mentions_[i]).second) nodes.push_back(mentions_[i]);
      }
    }
    return nodes;
  }

  // A strict graph has one edge between two nodes, however often it is written.
  Cable& cable_between(NodeId tail, NodeId head, const Attributes& defaults) {
    if (strict_) {
      const bool turned = !drawing_.directed && head < tail;
      const std::uint64_t key =
          (std::uint64_t{turned ? head : tail} << 32U) | (turned ? tail : head);
      const auto [known, is_new] = strict_edges_.try_emplace(key, drawing_.cables.size());
      if (!is_new) return drawing_.cables[known->second];
    }
    defaults.apply_to(drawing_.cables.emplace_back(Cable{.a = tail, .b = head}));
    return drawing_.cables.back();
  }

  void read_attributes(Attributes& into, Owner owner, const std::string& whose = "") {
    while (tokens_.take("[")) {
      while (!tokens_.take("]")) {
        const std::string key = detail::to_lower(take_name());
        const std::string value = tokens_.take("=") ? take_name() : "true";
        detail::at_place([&] { return key + whose; },
                         [&] { set_attribute(into, owner, key, value); });
        if (!tokens_.take(",")) tokens_.take(";");
      }
    }
  }

  void set_attribute(Attributes& into, Owner owner, const std::string& key,
                     const std::string& value) {
    const std::string word = detail::to_lower(value.substr(0, 40));
    const bool is_kind = owner == Owner::node && (key == "kind" || key == "type");
    if (owner == Owner::edge && key == "bandwidth") {
      into.bandwidth = parse_bandwidth(value);
    } else if (owner == Owner::edge && key == "latency") {
      into.latency = parse_seconds(value);
    } else if (owner == Owner::node && key == "order") {
      into.order = detail::parse_count(value);
    } else if (is_kind && (word == "host" || word == "node" || word == "server")) {
      into.is_host = true;
    } else if (is_kind && (word == "switch" || word == "router")) {
      into.is_host = false;
    } else if (key != "shape" && drawing_.unused.size() < max_unused) {
      drawing_.unused.insert(is_kind ? key + "=" + word : key.substr(0, 40));
    }
  }

  Tokens& tokens_;
  Drawing drawing_;
  bool strict_ = false;
  std::unordered_map<std::string, NodeId> nodes_;
  std::unordered_map<std::string, Subgraph> subgraphs_;
  std::unordered_map<std::uint64_t, std::size_t> strict_edges_;
  std::vector<NodeId> mentions_;
  std::size_t edges_ = 0;
  std::size_t listed_ = 0;
};

}  // namespace

Drawing parse(const Source& source) {
  Tokens tokens{source.text};
  return detail::at_place([&] { return detail::file_line(source.path.string(), tokens.line()); },
                          [&] { return Parser{tokens}.read(); });
}

}  // namespace tutti::topology::dot
