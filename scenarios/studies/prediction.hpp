#pragma once

#include <tutti/workload.hpp>

namespace tutti::scenarios {

/// One algorithm of a study at one size, as a workload of one step. What `auto` chose must be
/// known.
Workload lower(const CollectiveStudy& study, Bytes size, const AlgorithmResult& algorithm);

/// As tutti::predict, with a study for each job. The studies differ only in their algorithms.
std::vector<std::vector<SizeResult>> predict_each(std::span<const PlacedJob> jobs,
                                                  std::span<const CollectiveStudy> studies,
                                                  const StudyOptions& options);

}  // namespace tutti::scenarios
