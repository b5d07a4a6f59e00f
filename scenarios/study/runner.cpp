#include "scenarios/study/runner.hpp"

#include <fmt/core.h>

#include <numeric>
#include <tutti/error.hpp>

#include "algorithms/selection/tuning.hpp"
#include "scenarios/options/options.hpp"
#include "scenarios/output/progress.hpp"
#include "sim/workers.hpp"

namespace tutti::scenarios {

void Runner::declare(Flags& flags) {
  declare_jobs(flags, jobs);
  flags.number("--max-messages",
               fmt::format("skip cases that simulate more messages (default: {})", max_messages),
               max_messages, 1, std::numeric_limits<std::int64_t>::max());
}

void Runner::declare_tuning(Flags& flags) {
  flags.add("--tuning", "FILE", "a tuning file for auto to follow (default: TUTTI_TUNING)",
            [this](const std::string& path) { tuning = selection::Tuning::load(path); });
}

void Runner::run(std::string_view title, const std::vector<double>& weights,
                 const std::function<std::string(std::size_t)>& work,
                 const std::function<void(std::size_t, std::string)>& done) const {
  if (stopped()) return;
  Progress progress{title, "simulation"};
  std::size_t finished = 0;
  double part = 0;
  const double whole = std::accumulate(weights.begin(), weights.end(), 0.0);
  const auto on_result = [&](std::size_t piece, std::string result) {
    ++finished;
    part += weights[piece];
    done(piece, std::move(result));
  };
  const auto on_tick = [&] {
    if (shows_progress) progress.show(finished, weights.size(), part / whole);
    return stopped();
  };
  try {
    sim::run_in_workers(weights.size(), jobs, work, on_result, on_tick);
  } catch (const Error&) {
    // Ctrl-C reaches the workers too, and one may die of it before they are ended.
    if (!stopped()) throw;
  }
}

}  // namespace tutti::scenarios
