// What a cluster consists of.
#pragma once

#include "sim/model/topology.hpp"

namespace tutti::topology {

struct CableClass {
  std::string level;
  Bandwidth bandwidth;
  Seconds latency;
  std::size_t count = 0;
};
/// The working cables, from the lowest level up and the fastest first.
std::vector<CableClass> cable_classes(const Topology& topology);

/// The sets of hosts that reach each other, largest first. A host is in several if its adapters
/// are.
std::vector<std::vector<HostId>> connected_parts(const Topology& topology);

}  // namespace tutti::topology
