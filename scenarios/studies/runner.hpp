// Spreads simulations over the cores, reports how far they are, and stops them on request.
#pragma once

#include <numeric>
#include <tutti/workload.hpp>

#include "algorithms/base/workers.hpp"
#include "sim/predict/predict.hpp"

namespace tutti::scenarios {

/// Makes the progress of several batches of simulations that of one piece of work.
class Stages {
 public:
  explicit Stages(StudyOptions whole) : whole_(std::move(whole)) {}

  /// The options for the next stage, which is expected to take this portion of what is left.
  StudyOptions next(double portion);
  /// The same for the first of `count` equal stages that are left.
  StudyOptions next_of(std::size_t count) { return next(1 / static_cast<double>(count)); }

 private:
  StudyOptions whole_;
  double done_ = 0;
};

/// As detail::run_in_workers, with one piece of work for each weight, its share of the whole.
template <class Work, class Done>
void run_simulations(std::string_view task, const std::vector<double>& weights,
                     const StudyOptions& options, const Work& work, const Done& done,
                     const detail::DeathHandler& died = {}) {
  if (options.stopped()) return;
  StudyProgress progress{.task = task, .total = weights.size()};
  const double whole = std::accumulate(weights.begin(), weights.end(), 0.0);
  double shown = 0;  // a piece whose worker ran out of memory starts again
  const auto count = [&](std::size_t piece) {
    ++progress.finished;
    progress.share += weights[piece] / whole;
  };
  const auto on_result = [&](std::size_t piece, auto result) {
    count(piece);
    done(piece, std::move(result));
  };
  const auto on_death = [&](std::size_t piece, const detail::WorkerDied& death) {
    // A signal that stops the study may reach the workers too.
    if (options.stopped()) return;
    if (!died) throw death;
    count(piece);
    ++progress.failed;
    died(piece, death);
  };
  const auto on_tick = [&](std::span<const detail::WorkerProgress> running) {
    StudyProgress now = progress;
    for (const auto& [piece, share] : running) now.share += share * weights[piece] / whole;
    now.share = shown = std::max(shown, now.share);
    if (options.on_progress) options.on_progress(now);
    return options.stopped();
  };
  sim::Solver::expect_workers(weights.size());
  detail::run_in_workers(weights.size(), options.jobs, work, on_result, on_tick, on_death);
  on_tick({});
}

/// Jobs that run at the same time, checked already.
struct Case {
  std::vector<WorkloadJob> jobs;
  double weight = 1;  ///< its likely effort beside the other cases
  bool with_link_loads = false;
  bool with_trace = false;
};

/// After a stop it has neither a result nor a skip.
struct CaseOutcome {
  std::optional<sim::Result> result{};
  std::optional<Skip> skip{};

  void serialize(auto& archive) { archive(result, skip); }
};

/// Resolves and predicts each case in a worker. Every prediction of a study takes this way.
std::vector<CaseOutcome> predict_cases(std::string_view task, const std::vector<Case>& cases,
                                       const StudyOptions& options);

/// The study's file, or else that of the environment; null without one. Throws InputError.
std::shared_ptr<const selection::Tuning> tuning_of(const StudyOptions& options);

/// The limit on a case of this many ranks that is not sampled.
std::uint64_t message_limit(const StudyOptions& options, Rank ranks);

/// For a case that is past the limit. `load` is what its algorithms state, or 0.
Skip too_many_messages(std::uint64_t limit, double load);
Skip skip_for(const detail::WorkerDied& death);

}  // namespace tutti::scenarios
