// For a LowerBound: the seconds that a call's bytes need to cross the cuts of a cluster.
#pragma once

#include <tutti/collective.hpp>

#include "sim/model/topology.hpp"

namespace tutti::topology {

struct BoundedCall {
  Collective collective;
  double size;  ///< 1, so that times are per byte; 0 for a barrier
  double ranks;
  RankLocation source;   ///< of the root, or else of rank 0
  bool switches_reduce;  ///< between the groups of ranks in question
};

/// In bytes a second, for all messages inside one host together.
double memory_capacity(const Topology& topology);

/// Over the cuts around each GPU domain, host and group of hosts, and through the middle of a
/// torus.
double time_on_cables(const Topology& topology, const BoundedCall& call,
                      const Placement& placement);

/// Over all cuts between hosts that have no GPUs. It is 0 if the search is needless or too long.
double time_on_worst_cut(const Topology& topology, const BoundedCall& call,
                         const Placement& placement);

/// Over the cuts around each GPU and, unless the search is needless or too long, all cuts between
/// GPUs. `leaves_domain` says that the job spans several GPU domains.
double time_between_gpus(const Topology& topology, const BoundedCall& call,
                         const Placement& placement, bool leaves_domain);

}  // namespace tutti::topology
