#pragma once

#include "algorithms/base/yaml/node.hpp"
#include "sim/model/topology.hpp"

namespace tutti::topology {

/// Applies the key `host`, which may be absent: sets the model, lists what it assumed, and adds
/// adapters. Ports must be indexed, and stay so.
void read_host(Topology& topology, const yaml::Node* keys);

/// The model as keys of `host` with values, for people.
std::vector<Assumption> host_values(const HostModel& host);

}  // namespace tutti::topology
