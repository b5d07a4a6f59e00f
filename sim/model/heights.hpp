// Tells the tiers of a fabric from its cables alone.
#pragma once

#include "sim/model/topology.hpp"

namespace tutti::topology {

inline constexpr std::uint32_t leaf_height = 1;
inline constexpr std::uint32_t spine_height = 2;
/// Switches farther than this from every leaf share one height.
inline constexpr std::uint32_t max_height = 16;

/// Topology::heights, from indexed ports.
std::vector<std::uint32_t> find_heights(const Topology& topology);

/// The heights, but with leaves that have no hosts yet at the height of leaves: their distance from
/// the other leaves alone would make them cores.
std::vector<std::uint32_t> with_empty_leaves(const Topology& topology,
                                             std::vector<std::uint32_t> heights);

}  // namespace tutti::topology
