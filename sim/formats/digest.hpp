// Numbers that tell clusters apart. They are the same in every process.
#pragma once

#include "algorithms/base/yaml/node.hpp"
#include "sim/model/topology.hpp"

namespace tutti::topology {

/// Of the nodes, cables, hosts and routing policy, however they were described. It leaves out
/// forwarding tables, which Topology::origin covers.
std::uint64_t digest_of(const Topology& topology);

/// Topology::origin, from a cluster's keys and the digest of the files that they name.
std::uint64_t origin_of(const yaml::Node& keys, std::uint64_t files);

}  // namespace tutti::topology
