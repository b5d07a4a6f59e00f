#pragma once

#include "sim/model/topology.hpp"

namespace tutti::topology {

/// The `count` best-connected hosts among the `allowed`, with those of one switch side by side.
/// Hosts with a slow or missing cable, or below a switch with one, are taken only if they must be.
std::vector<HostId> compact_hosts(const Topology& topology, std::vector<HostId> allowed,
                                  std::size_t count);

}  // namespace tutti::topology
