#pragma once

#include "algorithms/base/yaml/node.hpp"
#include "sim/model/topology.hpp"

namespace tutti::topology {

/// Applies the keys `degrade` and `fail`: slow and broken cables, by name.
void apply_faults(Topology& topology, const yaml::Node& keys);

}  // namespace tutti::topology
