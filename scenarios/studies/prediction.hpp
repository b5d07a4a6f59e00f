#pragma once

#include <tutti/predict.hpp>

#include "sim/run/workload.hpp"

namespace tutti::scenarios {

/// What the simulator is given for one algorithm at one size.
sim::CollectiveStep step_of(const CollectiveStudy& study, Bytes size,
                            const AlgorithmResult& algorithm);

}  // namespace tutti::scenarios
