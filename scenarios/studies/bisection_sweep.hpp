#pragma once

#include <span>
#include <tutti/bisection.hpp>

namespace tutti::scenarios {

/// predict_bisection for each job.
std::vector<std::vector<BisectionResult>> bisect_each(std::span<const PlacedJob> jobs,
                                                      const BisectionStudy& study,
                                                      const StudyOptions& options);

}  // namespace tutti::scenarios
