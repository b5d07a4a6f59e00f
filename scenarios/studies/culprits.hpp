// What slow ranks and slow cables cost a workload.
#pragma once

#include "scenarios/studies/results.hpp"

namespace tutti::scenarios {

/// Predicts a finished run again without its slow ranks, and again with its slow cables at the
/// usual rate, if it has either. Gives those that cost the first job a noticeable time.
std::vector<Culprit> culprits_of(const WorkloadRun& run, StudyOptions options);

/// Whether the setting has a slow rank or an uneven fabric, so that `culprits_of` may simulate.
bool may_have_culprits(const Setting& setting);

}  // namespace tutti::scenarios
