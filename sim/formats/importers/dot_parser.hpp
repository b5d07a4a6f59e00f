// A DOT file's nodes and edges, with the few attributes that describe a network.
//
// Graphviz's library and Boost's reader both keep every attribute for every node or subgraph, so
// their memory grows with the square of the file.
#pragma once

#include <set>

#include "sim/formats/importers/source.hpp"
#include "sim/model/topology.hpp"

namespace tutti::topology::dot {

struct Vertex {
  std::string name{};
  std::optional<bool> is_host{};
  std::optional<std::uint64_t> order{};
};

struct Drawing {
  bool directed = false;
  std::vector<Vertex> vertices;
  std::vector<Cable> cables;     ///< between indices of `vertices`
  std::set<std::string> unused;  ///< the names of other attributes, up to a few
};

/// Throws InputError with the line.
Drawing parse(const Source& source);

}  // namespace tutti::topology::dot
