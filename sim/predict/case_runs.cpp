#include "sim/predict/case_runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "algorithms/base/log.hpp"
#include "sim/predict/policy.hpp"

namespace tutti::sim {
namespace {

constexpr double effort_of_contended_flow = 1.5;
constexpr double effort_of_solved_rate = 1.2;

// A case with few messages and at most this many ranks gets a grid only if thousands of flows meet.
constexpr Rank max_small_case_ranks = 256;

double load_so_far(const Tally& tally) {
  return load_of({.messages = static_cast<double>(tally.messages),
                  .copies = static_cast<double>(tally.copies)});
}

// A larger job misses the processor's caches more often.
double effort_to_simulate(const Run& run) {
  const auto ranks =
      static_cast<double>(run.rank_classes > 0 ? run.rank_classes : run.rank_seconds.size());
  return ((load_so_far(run.tally) +
           (effort_of_contended_flow * static_cast<double>(run.contended_flows))) *
          std::clamp(std::sqrt(ranks / 256), 1.0, 8.0)) +
         (effort_of_solved_rate * static_cast<double>(run.solved_rates));
}

}  // namespace

void throw_past(std::uint64_t limit) {
  throw TooManyMessages(fmt::format("the case simulates more than {} messages", limit));
}

void check_limit(double messages, std::uint64_t limit) {
  if (messages > static_cast<double>(limit)) throw_past(limit);
}

CaseRuns::CaseRuns(const Plan& plan, const PredictOptions& options)
    : plan_(plan),
      options_(options),
      logs_(detail::log_level() == detail::LogLevel::debug),
      expected_messages_(plan.stated.messages),
      progress_(options.reports_progress) {}

std::optional<Run> CaseRuns::run_in_full(double max_load, std::string_view reason) {
  PreparedRun prepared{plan_, settings(std::nullopt, 0)};
  if (prepared.share() * whole_load() > max_load) return std::nullopt;
  log(fmt::format("nothing is skipped, because {}", reason));
  return finish(std::move(prepared));
}

Run CaseRuns::run_sample(detail::Sampling& sampling, double budget) {
  RunSettings how = settings(sampling, budget);
  how.folds = samples_fold_;
  Run result = finish({plan_, std::move(how)});
  samples_fold_ = result.rank_classes > 0;
  sampling = result.sampling.value_or(sampling);
  return result;
}

RunSettings CaseRuns::settings(const std::optional<detail::Sampling>& sampling, double budget) {
  progress_.start_run(growth_of_samples(plan_), budget * time_of_effort);
  const auto on_search = [this](double done) { progress_.report_search(done); };
  const auto watch = [this](const Tally& tally) {
    check_limits(tally);
    const double of_messages = expected_messages_ > 0 ? tally.progress / expected_messages_ : 0;
    // A call with billions of messages may be sampled or folded, and then takes little time.
    const double of_steps = plan_.has_one_step() ? 0 : tally.steps_done / tally.steps;
    progress_.report_simulation(std::max(of_messages, of_steps));
  };
  return {.sampling = sampling,
          .pipelines = pipelines,
          .grid = options_.exact ? std::nullopt : std::optional{grid()},
          .on_search = on_search,
          .simulation = {.trace = options_.trace, .on_progress = watch}};
}

Run CaseRuns::finish(PreparedRun&& prepared) {
  share_ = prepared.share();
  progress_.start_simulation();
  Run result = std::move(prepared).run();
  check_limits(result.tally);
  if (result.grid) grid() = *result.grid;
  ++runs_;
  simulated_ += result.tally.messages;
  spent_.load += load_so_far(result.tally);
  spent_.simulating += effort_to_simulate(result);
  spent_.following += effort_of_following * static_cast<double>(result.operations_followed);
  contended_ = contended_ || result.contended_flows > 0;
  expected_messages_ = result.tally.represented;
  log_run(result);
  return result;
}

TimeGrid& CaseRuns::grid() {
  return plan_.ranks() <= max_small_case_ranks && has_few_messages() ? small_grid_ : grid_;
}

void CaseRuns::check_limits(const Tally& tally) const {
  check_limit(static_cast<double>(simulated_ + tally.messages),
              runs_ > 0 || tally.sampled
                  ? options_.max_messages
                  : std::min(options_.max_messages, options_.max_unsampled_messages));
}

void CaseRuns::log_run(const Run& result) const {
  if (!logs_) return;
  std::string methods;
  if (const auto& sampling = result.sampling) {
    if (sampling->skipped_steps())
      methods += fmt::format(", about {} steps of each loop", sampling->strata);
    if (sampling->segment_weight > 1)
      methods += fmt::format(", one inner segment for {}", sampling->segment_weight);
    if (sampling->skipped_segments())
      methods +=
          fmt::format(", {} of {} segments", sampling->pipeline_length(), sampling->pipeline_count);
    if (!pipelines.empty()) methods += ", with shortened pipelines";
  }
  if (result.rank_classes > 0)
    methods += fmt::format(", folded into {} of {} ranks", result.rank_classes, plan_.ranks());
  if (result.grid && result.grid->in_use()) methods += ", on a time grid";
  log(fmt::format("run {} took {}: {} of {} messages, {} contended flows, {} rates solved{}", runs_,
                  to_string(result.seconds), result.tally.messages, result.messages,
                  result.contended_flows, result.solved_rates, methods));
}

void CaseRuns::log(std::string_view text) const {
  if (logs_) fmt::print(stderr, "tutti: {}: {}\n", plan_.jobs.front().name, text);
}

}  // namespace tutti::sim
