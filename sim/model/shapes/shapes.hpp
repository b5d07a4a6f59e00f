// The regular topologies, each with the routing that its structure allows. These throw InputError
// for a cluster that is past a limit.
#pragma once

#include "sim/model/draft.hpp"

namespace tutti::topology::shapes {

/// A node of level l has up[l] parents, and a switch of level l + 1 has down[l] children. Hosts are
/// level 0. Cables between switches get `uplink_rate`, which may be 0 for none of their own.
Draft fat_tree(const std::vector<std::uint32_t>& down, const std::vector<std::uint32_t>& up,
               Bandwidth uplink_rate);

/// The first dimension counts fastest.
Draft torus(const std::vector<std::uint32_t>& sizes);

/// Each group has `routers`, and each router has `hosts` and `global` cables to other groups.
Draft dragonfly(std::uint32_t groups, std::uint32_t routers, std::uint32_t hosts,
                std::uint32_t global);

struct Rails {
  std::uint32_t hosts = 0;
  std::uint32_t rails = 0;
  std::uint32_t hosts_per_leaf = 0;
  std::uint32_t uplinks = 0;  ///< of a leaf
  Bandwidth uplink_rate;      ///< 0 for none of their own
  std::uint32_t radix = 0;    ///< at least 4
  bool cross_rail = true;
};

/// Adapter i of every host is on a leaf of rail i.
Draft rails(const Rails& layout);

}  // namespace tutti::topology::shapes
