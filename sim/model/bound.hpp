#pragma once

#include <tutti/collective.hpp>

#include "sim/model/network.hpp"

namespace tutti::topology {

/// No algorithm that sends from rank to rank is faster than this in the simulator. `size` is that
/// of the whole vector. Stragglers are not counted.
Seconds lower_bound(const Cluster& cluster, const Placement& placement, Collective collective,
                    Bytes size, Rank root = 0);

}  // namespace tutti::topology
