// What a setting, or a kind of algorithm, changes in the time of a call.
#pragma once

#include "scenarios/studies/winners.hpp"

namespace tutti::scenarios {

struct TimeChange {
  Bytes size;
  Seconds before;
  Seconds after;

  double ratio() const { return after / before; }
};

/// From `base` to `grid` at each size: for one algorithm, or else for the fastest on either side.
std::vector<TimeChange> changes_between(const Grid& base, const Grid& grid,
                                        std::optional<std::size_t> algorithm = {});

struct AlgorithmChange {
  std::size_t algorithm = 0;
  TimeChange change;
};
/// The algorithm that slows down most from `base` to `grid`, at the size where it does.
std::optional<AlgorithmChange> largest_slowdown(const Grid& base, const Grid& grid);

/// At each size, from the fastest flat algorithm to the fastest hierarchical one.
std::vector<TimeChange> changes_by_hierarchy(const Grid& grid);

/// A variant is compared with the first variant, and a placement with its variant's first.
const Grid& baseline_of(const Grids& grids, const Grid& grid);

/// Those that were neither skipped nor stopped.
std::vector<const WorkloadRun*> finished_runs(const WorkloadRuns& runs);
/// What ranks finished runs: the time of the first job, which for training is that of one token.
Seconds cost_of_run(const WorkloadRun* run);
/// A job's time over its time alone.
double slowdown_of(const JobResult& job);

/// The largest part of a critical path.
struct Dominant {
  enum class Part : std::uint8_t { latency, bandwidth, reduction, straggling };

  Part part = Part::latency;
  double share = 0;
};
Dominant dominant_of(const Prediction& prediction);

}  // namespace tutti::scenarios
