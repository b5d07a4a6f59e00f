#pragma once

#include <tutti/algorithm.hpp>
#include <tutti/workload.hpp>

namespace tutti::scenarios {

/// The algorithm's name, or for `auto` its choice.
const std::string& what_runs(const AlgorithmResult& algorithm);

/// One algorithm of a study at one size, as a workload of one step. What `auto` chose must be
/// known.
Workload lower(const CollectiveStudy& study, Bytes size, const AlgorithmResult& algorithm);

/// As tutti::predict, with a study for each job. The studies differ only in their algorithms.
std::vector<std::vector<SizeResult>> predict_each(std::span<const PlacedJob> jobs,
                                                  std::span<const CollectiveStudy> studies,
                                                  const StudyOptions& options);

/// Whether the algorithm plans for its network (SelectionHints::plans), and `auto` expects no gain
/// from that on this job at the study's largest size.
bool plans_in_vain(const Algorithm& algorithm, const CollectiveStudy& study, const PlacedJob& job);

/// The study with `all` spelled out. That leaves out an algorithm which plans in vain for every
/// job, unless the study names it or a job has at most 32 ranks.
CollectiveStudy without_idle_planners(CollectiveStudy study, std::span<const PlacedJob> jobs);

}  // namespace tutti::scenarios
