// Boost.Graph's algorithms on a Topology, kept apart because they are slow to compile.
#pragma once

#include <limits>
#include <memory>

#include "sim/model/topology.hpp"

namespace tutti::topology {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// By NodeId: the least latency from `source` over working cables, in seconds.
std::vector<double> latencies_from(const Topology& topology, NodeId source);

/// Finds the least line rate of cables whose removal parts some hosts from others.
class Separator {
 public:
  explicit Separator(const Topology& topology);
  Separator(const Separator&) = delete;
  Separator& operator=(const Separator&) = delete;
  ~Separator();

  /// Hosts in neither list, like switches, go to whichever side is cheaper.
  Bandwidth between(std::span<const HostId> these, std::span<const HostId> those);

 private:
  struct Network;
  std::unique_ptr<Network> network_;
};

}  // namespace tutti::topology
