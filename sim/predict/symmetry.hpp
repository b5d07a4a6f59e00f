// Finds the ranks and links that behave alike, from the ranks' own operations and their routes.
//
// Two ranks are alike if they do the same, their peers are alike place by place, and so are the
// links of their routes. Two links are alike if they have the same rate and latency, and carry as
// many routes of each class. Max-min sharing then gives all flows of a class the same rate, so the
// first rank of each class can be simulated for all of it, and no time changes.
#pragma once

#include <unordered_map>

#include "sim/predict/outline.hpp"
#include "sim/run/folding.hpp"

namespace tutti::sim {

struct Symmetry {
  struct Pair {
    Rank from = 0;
    Rank to = 0;
  };
  /// For the first rank of a class, by peer: the pair whose messages stand for those from that
  /// peer. Their sender is the first of its class, and their receiver is in this rank's class.
  using StandIns = std::unordered_map<Rank, Pair>;

  Folding folding;
  std::unordered_map<Rank, StandIns> stand_ins;
  std::uint64_t operations_followed = 0;
};

/// The classes are empty if there is little or nothing to gain. `locations` are those of all ranks.
Symmetry find_symmetry(const Cluster& cluster, std::span<const topology::RankLocation> locations,
                       std::deque<JobRun>& jobs);

}  // namespace tutti::sim
