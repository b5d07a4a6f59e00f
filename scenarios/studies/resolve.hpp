// From checked workloads to the simulator's plan: groups are formed, and algorithms chosen for
// each.
#pragma once

#include <tutti/workload.hpp>

#include "sim/predict/plan.hpp"

namespace tutti::scenarios {

/// The plan points to the jobs' placements. `tuning` may be null. `group` is that of the only job,
/// if the caller has made one.
sim::Plan resolve(std::span<const WorkloadJob> jobs, const selection::Tuning* tuning,
                  const std::shared_ptr<const Group>& group = {});

/// The same for one job, which may have been placed on a cluster with other speeds.
sim::Plan resolve(const Cluster& cluster, const topology::Placement& placement,
                  const Workload& workload);

}  // namespace tutti::scenarios
