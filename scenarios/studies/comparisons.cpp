#include "scenarios/studies/comparisons.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace tutti::scenarios {

double TimeChange::noise() const {
  return std::max(least_change, before.outcome().prediction->error_estimate +
                                    after.outcome().prediction->error_estimate);
}

bool TimeChange::is_noticeable() const { return std::abs(ratio() - 1) >= noise(); }

std::vector<TimeChange> changes_between(const Grid& base, const Grid& grid,
                                        std::optional<std::size_t> algorithm) {
  const std::vector<Win> base_wins = wins_of(base);
  std::vector<TimeChange> changes;
  for (Win after : wins_of(grid)) {
    const Win* base_win = win_at(base_wins, after.at->requested);
    if (base_win == nullptr) continue;
    Win before = *base_win;
    if (algorithm) after.algorithm = before.algorithm = *algorithm;
    if (after.outcome().prediction && before.outcome().prediction && before.seconds().value > 0)
      changes.push_back({before, after});
  }
  return changes;
}

std::optional<TimeChange> largest_slowdown(const Grid& base, const Grid& grid) {
  // Nobody would run an algorithm that is slower than this in the first place.
  constexpr double max_lag = 1.5;
  std::optional<TimeChange> worst;
  for (std::size_t algorithm = 0; algorithm < grid.algorithms.size(); ++algorithm) {
    for (const TimeChange& change : changes_between(base, grid, algorithm)) {
      if (change.ratio() > (worst ? worst->ratio() : 1) &&
          change.before.seconds() <= max_lag * ranking_at(*change.before.at).front().seconds())
        worst = change;
    }
  }
  return worst;
}

std::vector<TimeChange> changes_by_hierarchy(const Grid& grid) {
  std::vector<TimeChange> changes;
  for (const Win& win : wins_of(grid)) {
    std::optional<Win> flat;
    std::optional<Win> hierarchical;
    for (const Win& entry : ranking_at(*win.at)) {
      if (!entry.outcome().chosen.empty() || entry.seconds().value == 0) continue;
      auto& best =
          algorithm_run(grid, entry.outcome()).starts_with("hierarchical") ? hierarchical : flat;
      if (!best) best = entry;
    }
    if (flat && hierarchical) changes.push_back({*flat, *hierarchical});
  }
  return changes;
}

const Grid& baseline_of(const Grids& grids, const Grid& grid) {
  const Grid& sibling =
      *std::ranges::find(grids, grid.setting->variant.name,
                         [](const Grid& other) { return other.setting->variant.name; });
  return &sibling == &grid ? grids.front() : sibling;
}

std::vector<const WorkloadRun*> finished_runs(const WorkloadRuns& runs) {
  std::vector<const WorkloadRun*> finished;
  for (const WorkloadRun& run : runs) {
    if (!run.result.jobs.empty()) finished.push_back(&run);
  }
  return finished;
}

Seconds cost_of_run(const WorkloadRun* run) {
  const std::optional<TrainingStep>& training = run->setting->jobs.front().training;
  return (training ? 1 / training->tokens : 1) * run->result.jobs.front().seconds;
}

double slowdown_of(const JobResult& job) {
  return job.alone.seconds.value > 0 ? job.seconds / job.alone.seconds : 1;
}

Dominant dominant_of(const Prediction& prediction) {
  using enum Dominant::Part;
  const CriticalPath& path = prediction.critical_path;
  if (prediction.seconds.value == 0) return {};
  const auto parts = std::to_array<Dominant>({{latency, path.latency / prediction.seconds},
                                              {bandwidth, path.bandwidth / prediction.seconds},
                                              {reduction, path.reduction / prediction.seconds},
                                              {straggling, path.straggling / prediction.seconds}});
  const Dominant largest = std::ranges::max(parts, {}, &Dominant::share);
  const double busy = prediction.bottleneck.busy / prediction.seconds;
  return largest.part == latency && busy > 0.5 ? Dominant{bandwidth, busy} : largest;
}

}  // namespace tutti::scenarios
