// The fastest layouts of a training step whose keys are `auto`.
#pragma once

#include "scenarios/studies/results.hpp"

namespace tutti::scenarios {

/// At most ten runs, the fastest first, each with a setting of its own. `setting` has one job, and
/// that has a search. After a stop it gives what is finished.
WorkloadRuns search_layouts(const WorkloadStudy& study, const Setting& setting,
                            const StudyOptions& options);

}  // namespace tutti::scenarios
