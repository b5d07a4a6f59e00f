#pragma once

#include <tutti/workload.hpp>

namespace tutti::scenarios {

/// One algorithm of a study at one size, as a workload of one step. What `auto` chose must be
/// known.
Workload lower(const CollectiveStudy& study, Bytes size, const AlgorithmResult& algorithm);

}  // namespace tutti::scenarios
