// From two runs with different samples to the whole algorithm.
#pragma once

#include "sim/predict/run.hpp"

namespace tutti::sim {

/// For two runs that shortened a pipeline to different lengths. In the steady state every segment
/// adds the same time, so the times lie on a line through the runs. If the runs had not reached
/// that state, the result has an error estimate that says so.
Run extrapolate_pipeline(const Run& shorter, const Run& longer);

/// For two runs in which one step stood for different numbers of identical steps, its weight. What
/// happens once in a loop, such as a ring's wait at its slowest hop, is multiplied by the weight
/// along with the rest. So the time is linear in the weight, and true where the weight is 1.
Run extrapolate_weights(const Plan& plan, const Run& coarser, const Run& finer);

/// Lengthens a run that ended before its busiest link could have carried its bytes. On a time grid
/// that can happen, because flows that wait for a tick are credited with bytes.
void keep_to_capacity(Run& run);

}  // namespace tutti::sim
