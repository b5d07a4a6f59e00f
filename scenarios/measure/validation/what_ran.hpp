#pragma once

#include "scenarios/spec/measurements.hpp"

namespace tutti::scenarios {

/// As scenario_for. A job without TUTTI_CLUSTER may have chosen another algorithm than `auto` does
/// on `cluster`. Such a measurement is renamed after the algorithm that ran.
Scenario scenario_for_what_ran(std::vector<Measured>& measurements, const Cluster& cluster,
                               const JobOptions& job, const StudyOptions& options);

}  // namespace tutti::scenarios
