// Boost.Graph's algorithms on a Topology, kept apart because they are slow to compile.
#pragma once

#include <limits>

#include "sim/model/topology.hpp"

namespace tutti::topology {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// By NodeId: the least latency from a node over working cables, in seconds.
std::vector<double> latencies_from(const Topology& topology, NodeId from);

/// By NodeId: the place in `centres` of the one that is the fewest working cables away, or -1.
std::vector<int> nearest_of(const Topology& topology, std::span<const NodeId> centres);

/// A graph of capacities, for the cuts that bound a collective. Some of its nodes hold ranks.
class CutFinder {
 public:
  struct Cut {
    double ranks = 1;  ///< on the side that is cut off
    double capacity = infinity;
  };

  explicit CutFinder(std::size_t nodes) : ranks_(nodes) {}

  NodeId add_node();
  void add_rank(NodeId node) { ++ranks_[node]; }
  /// The capacity is that of each direction, and may be infinite.
  void connect(NodeId a, NodeId b, double capacity) { cables_.push_back({a, b, {capacity}}); }

  /// The cut of the least capacity that has ranks on both sides.
  Cut narrowest() const;
  /// The cut with the most ranks for its capacity, among those that leave some rank outside, or
  /// else `outside`.
  Cut most_crowded(std::optional<NodeId> outside = std::nullopt) const;

 private:
  class Flows;

  std::vector<std::uint32_t> ranks_;  // by node
  std::vector<Cable> cables_;
};

/// Finds the least line rate of cables whose removal parts some hosts from others.
class Separator {
 public:
  explicit Separator(const Topology& topology);

  /// Hosts in neither list, like switches, go to whichever side is cheaper.
  Bandwidth between(std::span<const HostId> these, std::span<const HostId> those);

 private:
  Topology graph_;  // with a source and a sink
  LinkId first_host_link_;
  double unit_ = 0;
  std::vector<std::int64_t> capacities_;  // by link, in units
};

}  // namespace tutti::topology
