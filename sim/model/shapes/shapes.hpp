// The regular topologies, each with the routing that its structure allows. These throw InputError
// for a cluster that is past a limit.
#pragma once

#include "sim/model/draft.hpp"

namespace tutti::topology::shapes {

/// A node of level l has up[l] parents, and a switch of level l + 1 has down[l] children. Hosts are
/// level 0.
Draft fat_tree(const std::vector<std::uint32_t>& down, const std::vector<std::uint32_t>& up);

/// The first dimension counts fastest.
Draft torus(const std::vector<std::uint32_t>& sizes);

/// What the names of a tier's switches start with. The leaves are tier 1.
std::string tier_prefix(std::size_t tier);

struct SwitchTree {
  std::uint32_t hosts = 0;
  std::uint32_t adapters = 1;   ///< of a host, all on one leaf
  std::uint32_t radix = 0;      ///< at least 4
  double oversubscription = 1;  ///< the most that a leaf may have, in ports down over ports up
};

/// The fat tree with the fewest tiers, and then the fewest switches, that has these values.
Draft switch_tree(const SwitchTree& wanted);

/// The groups of a dragonfly or a dragonfly+, and the cables between them.
struct Groups {
  std::uint32_t count = 0;
  std::uint32_t switches = 0;      ///< in a group, of those with global cables
  std::uint32_t global_links = 0;  ///< of each of those
  Bandwidth global_bandwidth{};    ///< 0 leaves them the cluster's
  Seconds global_latency{-1};      ///< negative leaves them the cluster's
};

/// Each router has `hosts`, and `local_links` cables to each other router of its group.
Draft dragonfly(const Groups& groups, std::uint32_t hosts, std::uint32_t local_links);
/// Each group has `leaves`, and each leaf has `hosts` and a cable to each spine of its group.
Draft dragonfly_plus(const Groups& groups, std::uint32_t leaves, std::uint32_t hosts);

struct Rails {
  std::uint32_t hosts = 0;
  std::uint32_t rails = 0;
  std::uint32_t hosts_per_leaf = 0;
  std::uint32_t uplinks = 0;  ///< of a leaf
  Bandwidth uplink_rate;      ///< 0 leaves them the cluster's
  std::uint32_t radix = 0;    ///< at least 4
  bool cross_rail = true;
};

/// Adapter i of every host is on a leaf of rail i.
Draft rails(const Rails& layout);

}  // namespace tutti::topology::shapes
