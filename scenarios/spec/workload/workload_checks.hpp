// Whether workloads fit their jobs, and what their calls stand for.
#pragma once

#include <tutti/algorithm.hpp>
#include <tutti/workload.hpp>

namespace tutti::scenarios {

inline constexpr std::size_t max_jobs = 64;
inline constexpr std::size_t max_steps = 100'000;
inline constexpr std::size_t max_iterations = 1'000'000'000;
inline constexpr Bytes max_step_size{std::uint64_t{1} << 50U};

/// Throws FaultAt, with a path such as `steps`, `2`, `group`.
void check_workload(const Workload& workload, const PlacedJob& job);

/// Whether the jobs can run together. Throws FaultAt, with a path such as `1`, `hosts`.
void check_neighbours(const std::vector<WorkloadJob>& jobs);

bool is_uneven(const Workload::Call& call);
Element element_of(const Workload::Call& call);
Shape shape_of(const Workload::Call& call, const Group& group);

}  // namespace tutti::scenarios
