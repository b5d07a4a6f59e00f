// From two runs with different samples to the whole algorithm.
#pragma once

#include "sim/model/network.hpp"
#include "sim/run/result.hpp"

namespace tutti::sim {

struct PipelineRun {
  Result result;
  double share = 1;  ///< of the pipeline's segments that ran
};

/// In its steady state every segment adds the same time, so times lie on a line through the runs.
/// If they had not reached that state, the result has an error estimate that says so.
Result extrapolate(const PipelineRun& shorter, const PipelineRun& longer);

/// The same for a pipeline that its busiest link or processor paces: the time of the longer run,
/// and then that of the rest of their work.
Result extrapolate_paced(const PipelineRun& shorter, const PipelineRun& longer);

/// Makes a job's exposed communication longer by `added`.
void lengthen(JobRecord& job, Seconds added);

struct WeightedRun {
  Result result;
  double weight = 1;  ///< the steps that one stood for
};

/// What happens once in a loop, such as a ring's wait at its slowest hop, is multiplied by the
/// weight along with the rest. So the time is linear in the weight, and true where that is 1.
Result extrapolate(const WeightedRun& coarser, const WeightedRun& finer);

}  // namespace tutti::sim
