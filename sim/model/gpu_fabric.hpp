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

/// The GPU that passes messages on between two of a mesh, in place of their own link.
std::optional<GpuId> relay_between(const Topology& topology, GpuId from, GpuId to);

/// Whether a GPU's link to its switch has become slower than the detour through the host's memory
/// or the network, which is what a failed link would leave the GPU.
bool is_worth_bypassing(const Topology& topology, GpuId gpu);

/// Appends the GPU links that a message between two GPUs of one domain loads. Returns false if they
/// do not join the two, so that the message needs a detour besides. With `bypass`, a link that is
/// worth bypassing counts as failed.
///
/// A fault must never be a gain. So a detour still loads the link at a working end, and also the
/// failed link itself wherever the detour could be the faster of the two.
bool add_gpu_links(const Topology& topology, GpuId from, GpuId to, bool bypass,
                   std::vector<LinkId>& links);

/// The names of a GPU cable's ends: `host3.gpu2`, and `gpu-switch3` or another GPU.
std::array<std::string, 2> gpu_cable_ends(const Topology& topology, const Cable& cable);

}  // namespace tutti::topology
