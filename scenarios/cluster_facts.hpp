// What `tutti cluster` says of a cluster.
#pragma once

#include <tutti/cluster.hpp>

#include "scenarios/output/results.hpp"

namespace tutti::scenarios {

/// Its counts, its bisection and what was assumed, with a row for each sort of cable.
Results facts_of(const Cluster& cluster);

}  // namespace tutti::scenarios
