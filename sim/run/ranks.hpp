// Runs the ranks of some jobs side by side.
#pragma once

#include <span>

#include "sim/run/sizes_only_rank.hpp"

namespace tutti::sim {

/// Where the ranks of all jobs are, job after job. A Simulation numbers them in this order.
std::vector<topology::RankLocation> locations_of(std::span<const JobPlan> jobs);

/// Runs a new simulation to its end. A deadlock is a CommunicationError.
Result run_jobs(Simulation& simulation, std::span<const JobPlan> jobs, const RunSettings& settings,
                TimeGrid* grid);

}  // namespace tutti::sim
