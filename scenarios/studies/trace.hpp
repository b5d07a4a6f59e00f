// Every operation of a scenario's collectives and workloads, for a timeline.
#pragma once

#include <tutti/workload.hpp>

#include "sim/run/trace_event.hpp"

namespace tutti::scenarios {

inline constexpr std::uint64_t max_traced_messages = 500'000;

/// A case that was predicted, to be simulated again in full.
struct TraceRequest {
  std::vector<WorkloadJob> jobs;  ///< with the names that they get in the trace
  double size = 0;                ///< its messages and steps
  /// For a workload, its prediction. Past the limit, the steps that it kept of a few ranks are
  /// shown. Without it, the trace shows no steps.
  std::vector<JobResult> predicted{};
};

struct TracedJob {
  std::string name;
  std::function<std::string(Rank)> host_of;
  JobResult result{};  ///< its timeline has the steps
  std::vector<sim::TraceEvent> events{};
};

struct Trace {
  std::vector<TracedJob> jobs;
  // Names of cases.
  std::vector<std::string> left_out;  ///< past the limit
  std::vector<std::string> abridged;  ///< past the limit, but with their predicted steps
  std::vector<std::string> failed;
};

/// Simulates the cases that fit the limit, which earlier ones use up first.
Trace trace_of(const std::vector<TraceRequest>& requests, StudyOptions options);

}  // namespace tutti::scenarios
