#pragma once

#include <tutti/predict.hpp>

#include "sim/run/workload.hpp"

namespace tutti::scenarios {

/// Nothing, if the algorithm states none.
Cost stated_cost(const Choice& choice, const Shape& shape);

/// What the simulator is given for one algorithm at one size. The choice of `auto` must be known.
sim::CollectiveStep step_of(const Cluster& cluster, const topology::Placement& placement,
                            const CollectiveStudy& study, Bytes size,
                            const AlgorithmResult& algorithm);

}  // namespace tutti::scenarios
