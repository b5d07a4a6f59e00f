// Finds the ranks and links that behave alike, from the ranks' own operations and their routes.
//
// Two ranks are alike if they do the same, their peers are alike place by place, and so are the
// links of their routes. Two links are alike if they have the same rate and latency, and carry as
// many routes of each class. Max-min sharing then gives all flows of a class the same rate, so the
// first rank of each class can be simulated for all of it, and no time changes.
#pragma once

#include <algorithm>
#include <map>

#include "sim/predict/outline.hpp"
#include "sim/run/folding.hpp"

namespace tutti::sim {

/// The first rank of a class, which is simulated for all of it.
struct Representative {
  /// The messages between these two stand for those that the rank gets from `peer`. Their sender is
  /// the first of its class, and their receiver is in this rank's class.
  struct StandIn {
    Rank peer = 0;
    Rank from = 0;
    Rank to = 0;
  };
  /// The steps of one call and label, if they always take the same time: see lone_calls.hpp.
  struct LoneCall {
    std::size_t call = 0;
    Label label = 0;
    double times = 0;                  ///< how often the rank makes it
    std::optional<Seconds> seconds{};  ///< once it has been simulated
  };

  const StandIn& stand_in_for(Rank peer) const {
    return *std::ranges::lower_bound(stand_ins, peer, {}, &StandIn::peer);
  }

  std::vector<StandIn> stand_ins;  ///< by ascending peer
  std::vector<LoneCall> lone_calls{};
};

struct Symmetry {
  Folding folding;
  std::map<Rank, Representative> representatives;
  std::uint64_t operations_followed = 0;
};

/// The classes are empty if there is little or nothing to gain. `locations` are those of all ranks.
/// `on_progress` may be empty.
Symmetry find_symmetry(const Plan& plan, std::span<const topology::RankLocation> locations,
                       std::deque<JobRun>& jobs, const std::function<void(double)>& on_progress);

}  // namespace tutti::sim
