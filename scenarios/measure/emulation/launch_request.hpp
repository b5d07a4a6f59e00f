// From what a user asks of `tutti launch` to a running job.
#pragma once

#include <optional>
#include <tutti/cluster.hpp>

#include "real/launch/launcher.hpp"
#include "scenarios/measure/emulation/wiring.hpp"

namespace tutti::scenarios {

struct LaunchRequest {
  launch::LaunchPlan plan{};     ///< without hosts and locations
  Job job{.ranks_per_host = 1};  ///< real ranks use no GPU
  std::string hostfile{};
  std::optional<Cluster> cluster{};  ///< gives each rank its TUTTI_LOCATION
  bool emulate = false;              ///< see EmulatedNetwork for what that does to this process
  bool mpirun = false;               ///< in an emulated cluster, Open MPI starts the ranks

  /// Called before an emulated cluster is built.
  std::function<void(const Deviations&)> on_deviations{};
  std::function<void(std::string_view)> warn = [](std::string_view /*note*/) {};
};

/// Gives the job's exit status. Throws InputError before anything has started.
int launch_job(LaunchRequest request);

}  // namespace tutti::scenarios
