#include "scenarios/studies/runner.hpp"

#include <numeric>

#include "algorithms/base/workers.hpp"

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
  const auto on_tick = [&] {
    if (options.on_progress) options.on_progress(progress);
    return options.stopped();
  };
  try {
    detail::run_in_workers(weights.size(), options.jobs, work, on_result, on_tick);
  } catch (const Error&) {
    // Ctrl-C reaches the workers too, and one may die of it before they are ended.
    if (!options.stopped()) throw;
  }
  on_tick();
}

Skip too_many_messages(const StudyOptions& options, std::optional<double> needed) {
  Skip skip{.cause = Skip::Cause::too_many_messages, .limit = options.max_messages};
  if (needed && *needed < 0x1p63) skip.needed = static_cast<std::uint64_t>(*needed);
  return skip;
}

}  // namespace tutti::scenarios
