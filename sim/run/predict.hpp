// Predictions without payload. Call these in a worker (workers.hpp): they start SimGrid's engine.
#pragma once

#include <limits>
#include <tutti/error.hpp>

#include "sim/model/network.hpp"
#include "sim/run/result.hpp"
#include "sim/run/workload.hpp"

namespace tutti::sim {

/// A case with no more messages than this is not sampled.
inline constexpr double max_small_case_messages = 150'000;

/// Nor, with no more ranks than this, does it let flows bypass SimGrid, or use a grid unless
/// thousands of flows meet. The bypass keeps all dates, but changes the order of events that have
/// the same one, and that can decide who gets a processor first. Such cases would gain little, and
/// so they keep their released digits.
inline constexpr Rank max_small_job_ranks = 256;

/// A local copy costs the simulator about an eighth of a message.
inline double load_of(const Cost& cost) { return cost.messages + (cost.copies / 8); }

struct PredictOptions {
  /// Without it, long loops may be sampled, and flows under heavy contention put on a grid.
  bool exact = true;
  /// What the algorithms state that they do, or nothing.
  Cost expected{};
  /// Past this many simulated messages, TooManyMessages is thrown.
  std::uint64_t max_messages = std::numeric_limits<std::uint64_t>::max();
  /// The same, but only while no loop has been sampled.
  std::uint64_t max_unsampled_messages = std::numeric_limits<std::uint64_t>::max();
  bool trace = false;
  double small_case = max_small_case_messages;
  bool rough = false;  ///< one sample is enough, whatever its error
  bool reports_progress = true;
};

class TooManyMessages : public Error {
 public:
  using Error::Error;
};

/// All ranks start together, stragglers apart. A deadlock is a CommunicationError that says who
/// waits for whom.
Result predict(const Cluster& cluster, const topology::Placement& placement,
               const Workload& workload, const PredictOptions& options = {});

/// The same for jobs that share the cluster, with a JobRecord for each.
Result predict(const Cluster& cluster, std::span<const JobPlan> jobs,
               const PredictOptions& options);

}  // namespace tutti::sim
