// Spreads simulations over the cores, reports how far they are, and stops them on request.
#pragma once

#include <tutti/workload.hpp>

#include "algorithms/base/workers.hpp"
#include "sim/predict/predict.hpp"

namespace tutti::scenarios {

/// Maps the progress of consecutive batches of simulations onto one range from 0 to 1.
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

/// The implementation of run_simulations.
void run_weighted_batch(std::string_view task, const std::vector<double>& weights,
                        const StudyOptions& options, const detail::Batch& batch,
                        const std::vector<std::string>& keys);

/// As detail::run_in_workers, with one piece of work for each weight, which is its likely effort.
/// With a key for each piece (keys.hpp), equal pieces run once, and the options' cache and ranks
/// are used.
template <class Work, class Done>
void run_simulations(std::string_view task, const std::vector<double>& weights,
                     const StudyOptions& options, const Work& work, const Done& done,
                     const detail::DeathHandler& died = {},
                     const std::vector<std::string>& keys = {}) {
  run_weighted_batch(
      task, weights, options,
      detail::batch_of(weights.size(), options.jobs, std::cref(work), std::cref(done), {}, died),
      keys);
}

/// A cached result has the links' loads, so that it also serves a later run that draws them.
inline bool records_link_loads(const StudyOptions& options) {
  return options.link_loads || options.cache.has_value();
}

/// Jobs that run at the same time, checked already.
struct Case {
  std::vector<WorkloadJob> jobs;
  std::shared_ptr<const Group> group{};  ///< of the only job, if there is one already
  double weight = 1;                     ///< its likely effort, relative to the other cases
  bool with_link_loads = false;
  bool with_trace = false;
};

/// After a stop it has neither a result nor a skip.
struct CaseOutcome {
  std::optional<sim::Result> result{};
  std::optional<Skip> skip{};

  void serialize(auto& archive) { archive(result, skip); }
};

/// Resolves and predicts each case in a worker. Every prediction of a study goes through here.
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
