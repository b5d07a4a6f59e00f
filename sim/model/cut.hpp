// Bisection bandwidth on paper: the least goodput, in one direction, between two halves of the
// hosts. Switches go to whichever side makes it least.
#pragma once

#include "sim/model/network.hpp"

namespace tutti::topology {

struct Cut {
  Bandwidth bandwidth;
  bool exact = false;  ///< otherwise it is the least that was found: an upper bound
  Bandwidth full;      ///< what the adapters of the slower half of the hosts could carry
};

Cut balanced_cut(const Cluster& cluster);
/// Between halves of the hosts that a job uses.
Cut balanced_cut(const Cluster& cluster, const Placement& placement);

}  // namespace tutti::topology
