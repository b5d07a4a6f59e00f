// Makes the runs of one case. It keeps them within the limits, counts their work, and reports their
// progress and their log.
#pragma once

#include <optional>
#include <string_view>

#include "sim/predict/case_progress.hpp"
#include "sim/predict/predict.hpp"

namespace tutti::sim {

/// The effort (policy.hpp) that the search for symmetry spends on one operation of one rank.
inline constexpr double effort_of_following = 0.25;

/// By how much a sample's work exceeds that of the one before. With several steps, both the repeats
/// and the loops within calls get twice the samples.
inline double growth_of_samples(const Plan& plan) { return plan.has_one_step() ? 2 : 4; }

/// Both throw TooManyMessages.
[[noreturn]] void throw_past(std::uint64_t limit);
void check_limit(double messages, std::uint64_t limit);

struct Work {
  double load = 0;
  double simulating = 0;  // the effort of the simulations
  double following = 0;   // the effort of the searches for symmetry

  double effort() const { return simulating + following; }
  Work operator-(const Work& earlier) const {
    return {load - earlier.load, simulating - earlier.simulating, following - earlier.following};
  }
};

class CaseRuns {
 public:
  CaseRuns(const Plan& plan, const PredictOptions& options);

  /// Returns nothing if more than `max_load` would have to be simulated.
  std::optional<Run> run_in_full(double max_load, std::string_view reason);
  /// The loops note in `sampling` what they skip. For the progress, `budget` is the effort up to
  /// which the case is likely to go on with larger samples.
  Run run_sample(detail::Sampling& sampling, double budget);

  void log(std::string_view text) const;

  double expected_messages() const { return expected_messages_; }
  /// The load of the whole case: as its algorithms state it, or as a run counted it if that is
  /// more.
  double whole_load() const { return std::max(expected_messages_, load_of(plan_.stated)); }
  bool has_few_messages() const { return expected_messages_ <= options_.small_case; }
  /// Whether this much more may be simulated.
  bool within_limit(double load) const {
    return spent_.load + load <= static_cast<double>(options_.max_messages);
  }

  const Work& spent() const { return spent_; }
  std::uint64_t simulated_messages() const { return simulated_; }
  /// The share of the last run's load that was left to simulate after folding.
  double share() const { return share_; }
  bool contended() const { return contended_; }
  bool used_grid() const { return grid_.in_use() || small_grid_.in_use(); }

  ShortPipelines pipelines;  ///< for the samples of a workload

 private:
  RunSettings settings(const std::optional<detail::Sampling>& sampling, double budget);
  Run finish(PreparedRun&& prepared);
  TimeGrid& grid();
  void check_limits(const Tally& tally) const;
  void log_run(const Run& result) const;

  const Plan& plan_;
  const PredictOptions& options_;
  bool logs_;
  double expected_messages_;  // as stated until there has been a run, and then as counted
  TimeGrid grid_;
  TimeGrid small_grid_{/*small_case=*/true};
  int runs_ = 0;
  bool samples_fold_ = true;  // once a sample has not, a longer one is not searched for symmetry
  bool contended_ = false;
  std::uint64_t simulated_ = 0;
  Work spent_;
  double share_ = 1;
  CaseProgress progress_;
};

}  // namespace tutti::sim
