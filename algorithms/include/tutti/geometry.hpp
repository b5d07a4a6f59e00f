#pragma once

#include <optional>
#include <tutti/hierarchy.hpp>
#include <vector>

namespace tutti {

/// The ranks' rails, GPU domains and torus coordinates, which a Hierarchy does not describe. They
/// come from the cluster. In a job without a cluster, every host has one adapter and no GPUs.
struct Geometry {
  struct Position {
    int rail = 0;      ///< the rank's own adapter; adapter i of every host is on rail i
    int adapters = 1;  ///< the number of working adapters of its host
    /// Equal for ranks that reach each other without an adapter: those of one GPU fabric or, where
    /// there is none, of one host.
    int gpu_domain = 0;
    int router = 0;  ///< on a torus, the index of its host; the first dimension varies fastest
  };

  /// Which switches can reduce and multicast.
  struct ReducingSwitches {
    bool gpu = false;
    bool network = false;
  };

  /// Returns the default geometry, for ranks of which only the hierarchy is known.
  static Geometry of(const Hierarchy& hierarchy);

  /// The coordinate of a rank's host along one dimension of the torus.
  int coordinate(Rank rank, std::size_t dimension) const;

  std::vector<Position> positions;  ///< by rank
  std::vector<int> torus{};         ///< the torus's dimensions; empty on any other network
  bool gpu_mesh = false;            ///< GPUs have direct links, and no switch
  std::optional<ReducingSwitches> reducing_switches{};  ///< not known in a job without a cluster
};

}  // namespace tutti
