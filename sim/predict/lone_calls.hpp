// Finds the calls of a folded job that take the same time whenever they are made, such as those of
// tensor parallelism inside a host. Each is simulated once, and after that only takes its time.
//
// All ranks of such a call are in one class, so they start it together. They wait for it, and
// nothing else that can be under way meanwhile uses its links or needs their processors.
#pragma once

#include "sim/predict/symmetry.hpp"

namespace tutti::sim {

/// Fills in the representatives' lone calls, for a plan's only job. Returns the stated load of the
/// calls that are then not simulated.
double find_lone_calls(const Cluster& cluster, JobRun& job, Symmetry& symmetry);

}  // namespace tutti::sim
