#include "scenarios/studies/runner.hpp"

#include <numeric>

#include "algorithms/base/workers.hpp"
#include "algorithms/selection/tuning.hpp"

namespace tutti::scenarios {

void run_simulations(std::string_view task, const std::vector<double>& weights,
                     const StudyOptions& options,
                     const std::function<std::string(std::size_t)>& work,
                     const std::function<void(std::size_t, std::string)>& done) {
  if (options.stopped()) return;
  StudyProgress progress{.task = task, .total = weights.size()};
  const double whole = std::accumulate(weights.begin(), weights.end(), 0.0);
  const auto on_result = [&](std::size_t piece, std::string result) {
    ++progress.finished;
    progress.share += weights[piece] / whole;
    done(piece, std::move(result));
  };
  const auto on_tick = [&](std::span<const detail::WorkerProgress> running) {
    StudyProgress now = progress;
    for (const auto& [piece, share] : running) now.share += share * weights[piece] / whole;
    if (options.on_progress) options.on_progress(now);
    return options.stopped();
  };
  try {
    detail::run_in_workers(weights.size(), options.jobs, work, on_result, on_tick);
  } catch (const Error&) {
    // Ctrl-C reaches the workers too, and one may die of it before they are ended.
    if (!options.stopped()) throw;
  }
  on_tick({});
}

std::shared_ptr<const selection::Tuning> tuning_of(const StudyOptions& options) {
  return options.tuning ? options.tuning->entries() : selection::Tuning::from_environment();
}

sim::PredictOptions predict_options(const StudyOptions& options, Rank ranks, Cost expected) {
  // About ten seconds' worth where no link is shared, and enough for any algorithm whose rounds
  // grow with the logarithm of the ranks.
  const std::uint64_t by_default = std::max<std::uint64_t>(25'000'000, std::uint64_t{256} * ranks);
  // A rank takes about 3 KB, so a still larger job has to be asked for.
  constexpr Rank max_ranks_by_default = 1 << 21;
  std::optional<std::uint64_t> limit = options.max_messages;
  if (!limit && ranks > max_ranks_by_default) limit = max_ranks_by_default;
  return {.exact = options.exact,
          .expected = expected,
          .max_messages = limit.value_or(std::numeric_limits<std::uint64_t>::max()),
          .max_unsampled_messages = limit.value_or(by_default)};
}

Skip too_many_messages(const sim::PredictOptions& options, std::optional<double> needed) {
  Skip skip{.cause = Skip::Cause::too_many_messages, .limit = options.max_unsampled_messages};
  if (needed && *needed < 0x1p63) skip.needed = static_cast<std::uint64_t>(*needed);
  return skip;
}

}  // namespace tutti::scenarios
