#pragma once

#include <tutti/predict.hpp>

#include "scenarios/measure/calibration/unknowns.hpp"
#include "sim/predict/plan.hpp"

namespace tutti::scenarios {

/// One call, by an algorithm whose choice is known. The placement must outlive the result.
Observation observe_collective(const Cluster& cluster, const topology::Placement& placement,
                               const CollectiveStudy& call, Bytes size,
                               const AlgorithmResult& algorithm, Seconds measured);

/// An exchange that was timed as `repeats` of it in a row.
Observation observe_protocol(const topology::Placement& placement, sim::ProtocolStep step,
                             Bytes message, std::size_t repeats, Seconds measured);

}  // namespace tutti::scenarios
