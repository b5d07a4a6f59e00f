#pragma once

#include "algorithms/base/yaml/node.hpp"
#include "sim/model/topology.hpp"

namespace tutti::topology {

/// Applies the keys `host`, `network` and `sharp`, which may be absent: sets the model, lists what
/// it assumed, and adds adapters. A preset adds its own only to a generated topology.
/// Ports must be indexed, and stay so.
void read_host(Topology& topology, const yaml::Node& cluster_keys);

/// The adapters that the key `host` asks for, or else one for each GPU.
std::uint32_t rails_wanted(const yaml::Node* keys);

/// The model as keys of `host` with values, for people.
std::vector<Assumption> host_values(HostModel host);

}  // namespace tutti::topology
