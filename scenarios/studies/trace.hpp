// Every operation of a scenario's collectives and workloads, for a timeline.
#pragma once

#include "scenarios/studies/winners.hpp"
#include "sim/run/result.hpp"

namespace tutti::scenarios {

inline constexpr std::uint64_t max_traced_messages = 500'000;

struct TracedCase {
  const Study* study = nullptr;
  const Grid* grid = nullptr;
  Win entry;
  std::vector<sim::TraceEvent> events{};
};

/// One job of a workload.
struct TracedJob {
  const Study* study = nullptr;
  const WorkloadRun* run = nullptr;
  std::size_t job = 0;
  /// Past the limit there are no events, and the steps are the few that the prediction kept.
  bool in_full = false;
  std::vector<StepSpan> steps{};
  std::vector<sim::TraceEvent> events{};
};

struct Trace {
  std::vector<TracedCase> cases;
  std::vector<TracedJob> jobs;
  std::vector<TracedCase> left_out;  ///< past the limit, so without events
};

/// Simulates each algorithm again at the largest size, the fastest first, within the limit.
/// The trace points to `results`.
Trace trace_of(const std::vector<StudyResult>& results, const StudyOptions& options);

}  // namespace tutti::scenarios
