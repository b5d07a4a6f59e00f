#pragma once

#include <tutti/workload.hpp>

#include "sim/run/result.hpp"

namespace tutti::scenarios {

std::vector<StepSpan> steps_of(const std::vector<sim::Span>& timeline);

/// In a worker: every message and every step of the jobs, as in a trace.
sim::Result trace_jobs(const std::vector<WorkloadJob>& jobs, const StudyOptions& options);

}  // namespace tutti::scenarios
