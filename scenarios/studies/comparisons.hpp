// What a setting, or a kind of algorithm, changes in the time of a call.
#pragma once

#include "scenarios/studies/winners.hpp"

namespace tutti::scenarios {

/// A smaller relative difference is reported as no difference.
inline constexpr double least_change = 0.02;

/// Two predictions for one size that the user asked for.
struct TimeChange {
  Win before;
  Win after;

  Bytes size() const { return after.at->requested; }
  double ratio() const { return after.seconds() / before.seconds(); }
  /// How far from 1 the ratio must be to exceed the error estimates and `least_change`.
  double noise() const;
  bool is_noticeable() const;
};

/// From `base` to `grid` at each size: for one algorithm, or else for the fastest on either side.
std::vector<TimeChange> changes_between(const Grid& base, const Grid& grid,
                                        std::optional<std::size_t> algorithm = {});

/// The largest slowdown from `base` to `grid` of an algorithm that was near the fastest.
std::optional<TimeChange> largest_slowdown(const Grid& base, const Grid& grid);

/// At each size, from the fastest flat algorithm to the fastest hierarchical one.
std::vector<TimeChange> changes_by_hierarchy(const Grid& grid);

/// A variant is compared with the first variant, and a placement with its variant's first.
const Grid& baseline_of(const Grids& grids, const Grid& grid);

/// Those that were neither skipped nor stopped.
std::vector<const WorkloadRun*> finished_runs(const WorkloadRuns& runs);
/// The measure by which finished runs are sorted: the first job's time, per token for training.
Seconds cost_of_run(const WorkloadRun* run);
/// A job's time over its time alone.
double slowdown_of(const JobResult& job);

/// The largest part of a critical path. Latency that passes while a link is busy most of the time
/// counts as bandwidth: less of it would gain little.
struct Dominant {
  enum class Part : std::uint8_t { latency, bandwidth, reduction, straggling };

  Part part = Part::latency;
  double share = 0;
};
Dominant dominant_of(const Prediction& prediction);

}  // namespace tutti::scenarios
