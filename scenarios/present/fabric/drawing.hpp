// Where a cluster's nodes and cables lie in a picture, whatever their load.
#pragma once

#include <array>
#include <map>

#include "scenarios/present/html/svg.hpp"
#include "sim/model/topology.hpp"

namespace tutti::scenarios {

/// A large cluster is folded: a mark then stands for several nodes, and a stroke for several
/// cables.
struct FabricDrawing {
  struct Stroke {
    std::string outline;
    double width = 0;  ///< 0 lets it grow with the load
    std::vector<std::size_t> cables{};
  };
  using Key = std::array<std::size_t, 3>;

  Point size{};
  Svg behind{};
  Svg in_front{};
  std::map<Key, Stroke> strokes{};
  std::vector<std::string> how_to_read{};  ///< a sentence for each line
  bool folded = false;

  /// Cables with one key share the stroke that `make` gave for the first.
  template <class Make>
  void add_cable(std::size_t cable, const Key& key, const Make& make) {
    const auto [entry, is_new] = strokes.try_emplace(key);
    if (is_new) entry->second = make();
    entry->second.cables.push_back(cable);
  }
};

using Nodes = std::vector<topology::NodeId>;

/// For arithmetic on pixels.
inline double as_double(std::size_t count) { return static_cast<double>(count); }

/// At most `max_groups` runs of neighbours, all but the last of one size.
template <class T>
std::vector<std::vector<T>> folded_into(std::size_t max_groups, const std::vector<T>& items) {
  const std::size_t each = (items.size() + max_groups - 1) / max_groups;
  std::vector<std::vector<T>> groups;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i % each == 0) groups.emplace_back();
    groups.back().push_back(items[i]);
  }
  return groups;
}

/// `leaf4`, or `leaf4 and 3 more`.
std::string name_of_group(const topology::Topology& topology, const Nodes& group);

/// `leaf4`, or `leaf4 +3`. Long names lose the words that all of them begin or end with.
std::vector<std::string> labels_of(const topology::Topology& topology,
                                   const std::vector<Nodes>& groups);

/// Hosts at the bottom, and each level of switches above them. Where hosts have several leaves,
/// each leaf heads a rail that runs through its hosts.
FabricDrawing draw_tiers(const topology::Topology& topology);

/// A grid for each plane of the first two dimensions.
FabricDrawing draw_torus(const topology::Topology& topology);

/// The routers on a circle, in their groups if it is a dragonfly.
FabricDrawing draw_circle(const topology::Topology& topology);

}  // namespace tutti::scenarios
