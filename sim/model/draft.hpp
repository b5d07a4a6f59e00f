// What a kind or an importer produces. load.cpp applies the keys that all kinds share.
#pragma once

#include <functional>

#include "sim/model/router.hpp"

namespace tutti::topology {

/// Hosts and switches may be added in any order. Until `finish`, a switch has a provisional id.
class Draft {
 public:
  /// The first is the default.
  std::vector<Routing> routings{{RoutingPolicy::shortest},
                                {RoutingPolicy::ecmp},
                                {RoutingPolicy::dmodk},
                                {RoutingPolicy::adaptive}};
  /// All but names, counts and what is derived from the graph. If `level_names` stays empty, levels
  /// follow from the cables' distance to the hosts.
  Topology topology;
  /// The balanced cut's line rate if a formula gives it, from the intact and final cables.
  std::function<std::optional<Bandwidth>(const Topology&)> cut;

  /// These throw InputError past the limits. Names must be distinct.
  NodeId add_host(std::string name);
  NodeId add_switch(std::string name);
  Cable& connect(NodeId a, NodeId b);
  /// `count` nodes named `prefix0`, `prefix1`, ...; gives the first, and the others follow it.
  NodeId add_hosts(std::string_view prefix, std::size_t count);
  NodeId add_switches(std::string_view prefix, std::size_t count);

  static bool is_host(NodeId node) { return node < max_hosts; }
  std::size_t hosts() const { return topology.names.size(); }

  /// Gives switches their final ids, which follow the hosts' in the order of adding.
  void finish();

 private:
  std::vector<std::string> switches_;
};

/// Throws InputError if a cluster of this size is past a limit. The counts are doubles, so that a
/// caller's products cannot overflow.
void check_size(double hosts, double switches, double cables);

/// Sets heights, levels and domains, from indexed ports. Cables that fail later change none.
void derive_levels(Topology& topology);
/// Sets parts, from the working cables.
void derive_parts(Topology& topology);

}  // namespace tutti::topology
