// Ranks without payload that take the steps of a workload.
#pragma once

#include "sim/run/simulation.hpp"
#include "sim/run/workload.hpp"

namespace tutti::sim {

/// Runs a new simulation to its end. A deadlock is a CommunicationError.
Result run_workload(Simulation& simulation, const topology::Placement& placement,
                    const Group& world, const Workload& workload, TimeGrid* grid);

}  // namespace tutti::sim
