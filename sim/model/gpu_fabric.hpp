// The links between GPUs: each GPU to its domain's switch, or a mesh of each to every other.
#pragma once

#include <string>
#include <vector>

#include "sim/model/topology.hpp"

namespace tutti::topology {

/// Makes the GPU domains and cables from the host model, once the network has its levels. Throws
/// InputError past the limit.
void add_gpu_cables(Topology& topology);

inline GpuId gpu_at(const Topology& topology, RankLocation location) {
  return (location.host * topology.host.gpus.count) + location.slot;
}

/// Appends the links between two GPUs of one domain, unless one of those has failed.
bool add_gpu_links(const Topology& topology, GpuId from, GpuId to, std::vector<LinkId>& links);

/// The names of a GPU cable's ends: `host3.gpu2`, and `gpu-switch3` or another GPU.
std::array<std::string, 2> gpu_cable_ends(const Topology& topology, const Cable& cable);

}  // namespace tutti::topology
