#pragma once

#include "algorithms/base/yaml/node.hpp"
#include "sim/model/topology.hpp"

namespace tutti::topology {

/// Applies the keys `degrade` and `fail`: slow and broken cables, by name. `seed` draws the
/// cables of a share, such as `fail=1%`.
void apply_faults(Topology& topology, const yaml::Node& keys, std::uint64_t seed);

}  // namespace tutti::topology
