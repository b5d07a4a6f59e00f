#pragma once

#include <optional>
#include <tutti/hierarchy.hpp>
#include <vector>

namespace tutti {

/// What a Hierarchy does not say about where ranks are: rails, GPU domains and torus coordinates.
/// It comes from the cluster. In a job without one, every host has one adapter and no GPUs.
struct Geometry {
  struct Position {
    int rail = 0;      ///< its own adapter; adapter i of every host is on rail i
    int adapters = 1;  ///< of its host, that work
    /// Equal for ranks that reach each other without an adapter: those of one GPU fabric or, where
    /// there is none, of one host.
    int gpu_domain = 0;
    int router = 0;  ///< on a torus, its host's place; the first dimension counts fastest
  };

  /// Which switches can reduce and multicast.
  struct ReducingSwitches {
    bool gpu = false;
    bool network = false;
  };

  /// For ranks of which only the hierarchy is known.
  static Geometry of(const Hierarchy& hierarchy);

  /// Of a rank's host, along one dimension of the torus.
  int coordinate(Rank rank, std::size_t dimension) const;

  std::vector<Position> positions;  ///< by rank
  std::vector<int> torus{};         ///< its sides; empty on any other network
  bool gpu_mesh = false;            ///< GPUs are joined in pairs, and not by a switch
  std::optional<ReducingSwitches> reducing_switches{};  ///< not known in a job without a cluster
};

}  // namespace tutti
