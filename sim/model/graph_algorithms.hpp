// Boost.Graph's algorithms on a Topology, kept apart because they are slow to compile.
#pragma once

#include <limits>

#include "sim/model/topology.hpp"

namespace tutti::topology {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// By NodeId: the least latency from a node over working cables, in seconds.
std::vector<double> latencies_from(const Topology& topology, NodeId from);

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
