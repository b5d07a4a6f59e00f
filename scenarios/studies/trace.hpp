// Every operation of a scenario's collectives, for a timeline.
#pragma once

#include "scenarios/studies/winners.hpp"
#include "sim/run/result.hpp"

namespace tutti::scenarios {

inline constexpr std::uint64_t max_traced_messages = 500'000;

struct TracedCase {
  const Study* study = nullptr;
  const Grid* grid = nullptr;
  Win entry;
  std::vector<sim::TraceEvent> events{};  ///< by rank, then by start
};

struct Trace {
  std::vector<TracedCase> cases;
  std::vector<TracedCase> left_out;  ///< past the limit, so without events
};

/// Simulates each algorithm again at the largest size, the fastest first, within the limit.
/// The trace points to `results`.
Trace trace_of(const std::vector<StudyResult>& results, const StudyOptions& options);

}  // namespace tutti::scenarios
