// A large case is run at rising levels of detail, each with twice the samples of the one before,
// until two levels agree or the next would cost too much. Their difference is the error estimate.
#include "sim/predict/predict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "algorithms/base/log.hpp"
#include "algorithms/base/workers.hpp"
#include "sim/predict/blind_spots.hpp"
#include "sim/predict/extrapolation.hpp"

namespace tutti::sim {
namespace {

// Errors, as fractions. docs/simulation.md says how often they hold.
constexpr double good_error = 0.004;
constexpr double unknown_error = 0.1;
constexpr double min_error = 0.002;
// Of the time that is not compute, where samples agree with each other. These two are fitted:
// `benchmarks/simulator/errors.py --seed 1 --keep FOLDER` lists the cases that they must cover.
constexpr double min_uncontended_error = 0.015;
constexpr double min_contended_error = 0.03;
constexpr double grid_error = 0.02;
constexpr double drift_error = 0.15;
constexpr double unchecked_error = 0.025;  // of an extrapolation with no second one to compare

// Effort is counted in the messages of a small job that share no link: about three million a
// second.
constexpr double effort_of_first_level = 3e4;
constexpr double effort_of_contended_flow = 10;

// Samples miss less beside a background call than beside a straggler or another job, and nearly
// every training step has one. So it is worth only a few seconds to avoid them.
constexpr double max_load_with_background_calls = 3e6;

// Where flows share links, a whole run may be needed in the end. So it is made before the samples
// have taken more than this share of its work.
constexpr double max_wasted_share = 0.25;

// A case with few messages and at most this many ranks gets a grid only if thousands of flows meet.
constexpr Rank max_small_case_ranks = 256;

double load_so_far(const Tally& tally) {
  return load_of({.messages = static_cast<double>(tally.messages),
                  .copies = static_cast<double>(tally.copies)});
}

// A larger job misses the processor's caches more often.
double effort_of(const Run& run, Rank ranks) {
  return (load_so_far(run.tally) +
          (effort_of_contended_flow * static_cast<double>(run.contended_flows))) *
         std::clamp(std::sqrt(ranks / 512.0), 1.0, 5.0);
}

// The effort that reducing this error is worth: a second for each per cent, up to twenty.
double effort_allowed(double error) { return 3e8 * std::min(error, 0.2); }

double difference(Seconds before, Seconds after) {
  const double change = std::abs((after - before).value);
  return change > 0 ? change / after.value : 0;
}

double difference(const Run& before, const Run& after) {
  double largest = difference(before.seconds, after.seconds);
  for (std::size_t i = 0; i < after.jobs.size(); ++i)
    largest = std::max(largest, difference(before.jobs[i].seconds, after.jobs[i].seconds));
  return largest;
}

bool alltoalls_fit(const Plan& plan, const PredictOptions& options) {
  return largest_alltoall(plan) <= 2 * options.small_case;
}

// The most work that is simulated in full without trying a sample.
double max_unsampled_load(const Plan& plan, const PredictOptions& options) {
  const Interference interference = interference_in(plan);
  if (interference == Interference::none || !options.avoids_blind_spots ||
      !alltoalls_fit(plan, options))
    return options.small_case;
  const auto limit = static_cast<double>(options.max_unsampled_messages);
  if (interference != Interference::background_call) return limit;
  return std::min(limit, max_load_with_background_calls);
}

bool runs_in_full(const Plan& plan, const PredictOptions& options) {
  const double stated = load_of(plan.stated);
  return options.exact || (stated > 0 && stated <= max_unsampled_load(plan, options));
}

void check_limit(double messages, std::uint64_t limit) {
  if (messages > static_cast<double>(limit))
    throw TooManyMessages(fmt::format("the case simulates more than {} messages", limit));
}

struct SampleLevel {
  Run raw;
  Run corrected;  // with the level before
  double effort = 0;
  double load = 0;
  double error = 0;
  bool checked = true;  // whether anything is known of the error
};

class Sampler {
 public:
  Sampler(const Plan& plan, const PredictOptions& options, ShortPipelines pipelines = {})
      : plan_(plan),
        options_(options),
        pipelines_(std::move(pipelines)),
        expected_messages_(plan.stated.messages) {}

  Run predict() {
    Run result =
        runs_in_full(plan_, options_) ? run_in_full(reason_not_to_sample()) : refine(first_level());
    result.simulated_messages = simulated_;
    if (!result.exact) {
      const double unseen = contended_ ? min_contended_error : min_uncontended_error;
      result.error_estimate =
          std::max({result.error_estimate, min_error, unseen * communicating_share(result),
                    interference_error(plan_, result), collision_error(plan_, result)});
    }
    if (grid_.in_use() || small_grid_.in_use()) {
      keep_to_capacity(result);
      result.exact = false;
      result.error_estimate = std::hypot(result.error_estimate, grid_error);
    }
    return result;
  }

  /// For a plan of one call: how to shorten its pipeline, if it has a long one, and the error.
  std::optional<std::pair<ShortPipeline, double>> measure_pipeline() {
    const SampleLevel level = first_level();
    if (!last_pipeline_) return std::nullopt;
    const Run whole = refine(level);
    const Seconds rest = std::max(whole.seconds - last_pipeline_->seconds, Seconds{});
    return std::pair{ShortPipeline{last_pipeline_->sampling->periods, rest}, whole.error_estimate};
  }

 private:
  std::string_view reason_not_to_sample() const {
    if (options_.exact) return "an exact time is asked for";
    return has_few_messages()
               ? "the case is small"
               : "a straggler, a background call or another job can disturb its loops";
  }

  Run refine(SampleLevel level) {
    if (level.corrected.exact || options_.rough) return level.corrected;
    // An algorithm that states no cost has now shown it.
    if (load_of(plan_.stated) == 0 && expected_messages_ <= max_unsampled_load(plan_, options_) &&
        within_limit(expected_messages_))
      return run_in_full(reason_not_to_sample());
    if (collision_error(plan_, level.raw) > min_uncontended_error &&
        alltoalls_fit(plan_, options_) && plan_.has_one_step() && within_limit(expected_messages_))
      return run_in_full("samples miss the collisions of hashed routes");

    while (level.error > (grid_.in_use() ? 2 * good_error : good_error)) {
      const double allowed = effort_allowed(level.error) - effort_;
      // With several steps, both the repeats and the loops within calls get twice the samples.
      const double growth = plan_.has_one_step() ? 2 : 4;
      const double load_after_next = load_ + (growth * level.load);
      const double whole_load = std::max(expected_messages_, load_of(plan_.stated));
      // Where shifts or a deep pipeline are this uncertain, more samples rarely settle it.
      const double uncertainty =
          sampling_.skipped_shifts ? level.error : level.corrected.error_estimate;
      const bool disagree = level.checked && uncertainty > unchecked_error;
      const bool save_little = options_.avoids_blind_spots && contended_ &&
                               load_ <= max_wasted_share * whole_load &&
                               load_after_next > max_wasted_share * whole_load;
      if ((disagree || save_little) && within_limit(whole_load) &&
          level.effort / level.load * whole_load <= allowed) {
        return run_in_full(disagree ? "the samples disagree" : "more samples would save little");
      }
      if (!within_limit(growth * level.load) || load_after_next > whole_load ||
          growth * level.effort > (level.checked ? allowed : effort_to_check())) {
        log("more samples would cost more than their gain, or exceed the limit on messages");
        break;
      }
      level = next_level(level);
      if (level.corrected.exact) return level.corrected;
    }
    log(fmt::format("extrapolated to {}, with samples that differ by {:.2g}%",
                    to_string(level.corrected.seconds), 100 * level.error));
    level.corrected.error_estimate = level.error;
    return level.corrected;
  }

  // A single call always gets a second level. That of a long workload could take minutes.
  double effort_to_check() const {
    return plan_.has_one_step() ? std::numeric_limits<double>::infinity()
                                : 2e4 * std::max(plan_.ranks(), 512);
  }

  SampleLevel first_level() {
    // A workload has many calls, which may each be as large as a whole case.
    const auto strata = plan_.has_one_step()
                            ? static_cast<std::size_t>(effort_of_first_level / 2 / plan_.ranks())
                            : 0;
    sampling_ = {.strata = std::clamp<std::size_t>(std::bit_floor(strata), 2, 16), .periods = 1};
    SampleLevel level = measure_level();
    // One sample of steps says nothing of its own error.
    level.checked = !sampling_.skipped_steps();
    level.error =
        std::max(unchecked_error, level.checked ? level.raw.error_estimate
                                                : unknown_error * communicating_share(level.raw));
    return level;
  }

  SampleLevel next_level(const SampleLevel& before) {
    sampling_.strata *= 2;
    SampleLevel level = measure_level();
    if (level.raw.exact) return level;
    if (sampling_.skipped_shifts) {
      // Two samples of shifts may agree by chance.
      level.error = std::max({difference(before.corrected, level.raw),
                              before.checked ? before.error / 3 : 0, drift_uncertainty(level.raw)});
    } else {
      level.corrected = extrapolate_weights(plan_, before.raw, level.raw);
      const double correction = difference(level.raw, level.corrected);
      level.error = before.checked
                        ? std::max(difference(before.corrected, level.corrected), correction / 3)
                        : correction / 2;
    }
    // Agreement with an uncertain result proves little.
    level.error = std::max(
        {level.error, level.corrected.error_estimate, before.corrected.error_estimate / 4});
    return level;
  }

  // Eager senders drift apart by a few steps, and then different shifts meet on the links. Weighted
  // steps are too long for that, so samples can agree with each other and still be off.
  double drift_uncertainty(const Run& run) const {
    if (!contended_ || !run.tally.eager_steps) return 0;
    return drift_error * (run.critical_path.bandwidth / run.seconds);
  }

  SampleLevel measure_level() {
    const double effort_before = effort_;
    const double load_before = load_;
    const Run result = sample();
    return {.raw = result,
            .corrected = result,
            .effort = effort_ - effort_before,
            .load = load_ - load_before};
  }

  // With the present strata, and with a pipeline twice as long as before.
  Run sample() {
    if (!last_pipeline_ || sampling_.skipped_steps()) {
      sampling_.skipped_shifts = false;
      sampling_.max_like_weight = 1;
      Run result = run_with(sampling_);
      if (!sampling_.skipped_segments()) return result;
      last_pipeline_ = std::move(result);
    }
    sampling_.periods *= 2;
    Run longer = run_with(sampling_);
    if (!sampling_.skipped_segments()) return longer;
    Run whole = extrapolate_pipeline(*last_pipeline_, longer);
    last_pipeline_ = std::move(longer);
    return whole;
  }

  bool within_limit(double load) const {
    return load_ + load <= static_cast<double>(options_.max_messages);
  }

  Run run_in_full(std::string_view reason) {
    log(fmt::format("every message is simulated, because {}", reason));
    return run_with(std::nullopt);
  }

  Run run_with(const std::optional<detail::Sampling>& sampling) {
    const auto watch = [&](const Tally& tally) {
      check_limits(tally);
      if (options_.reports_progress && expected_messages_ > 0) report_progress(tally);
    };
    TimeGrid& grid =
        plan_.ranks() <= max_small_case_ranks && has_few_messages() ? small_grid_ : grid_;
    Run result = run(plan_, {.sampling = sampling,
                             .pipelines = pipelines_,
                             .grid = options_.exact ? std::nullopt : std::optional{grid},
                             .folds = options_.folds,
                             .simulation = {.trace = options_.trace, .on_progress = watch}});
    check_limits(result.tally);
    if (result.sampling) sampling_ = *result.sampling;
    if (result.grid) grid = *result.grid;
    ++runs_;
    simulated_ += result.tally.messages;
    load_ += load_so_far(result.tally);
    effort_ += effort_of(result, plan_.ranks());
    contended_ = contended_ || result.contended_flows > 0;
    expected_messages_ = result.tally.represented;
    log_run(result);
    return result;
  }

  // As stated until there has been a run, and then as counted.
  bool has_few_messages() const { return expected_messages_ <= options_.small_case; }

  void check_limits(const Tally& tally) const {
    check_limit(static_cast<double>(simulated_ + tally.messages),
                runs_ > 0 || tally.sampled
                    ? options_.max_messages
                    : std::min(options_.max_messages, options_.max_unsampled_messages));
  }

  // Most sampled cases end after their second run, which takes twice as long as their first.
  void report_progress(const Tally& tally) const {
    const double runs_ahead = runs_ == 0 && tally.sampled ? 2 : 0;
    const double before = std::exp2(runs_) - 1;
    const double present = std::exp2(runs_);
    const double share_of_run = std::min(tally.represented / expected_messages_, 1.0);
    detail::report_progress((before + (present * share_of_run)) / (before + present + runs_ahead));
  }

  void log_run(const Run& result) const {
    if (!logs_) return;
    std::string methods;
    if (const auto& sampling = result.sampling) {
      if (sampling->skipped_steps())
        methods += fmt::format(", about {} steps of each loop", sampling->strata);
      if (sampling->skipped_segments())
        methods += fmt::format(", {} of {} segments", sampling->pipeline_length(),
                               sampling->pipeline_count);
      if (!pipelines_.empty()) methods += ", with shortened pipelines";
    }
    if (result.rank_classes > 0)
      methods += fmt::format(", folded into {} of {} ranks", result.rank_classes, plan_.ranks());
    if (result.grid && result.grid->in_use()) methods += ", on a time grid";
    log(fmt::format("run {} took {}: {} of {} messages, {} contended flows{}", runs_,
                    to_string(result.seconds), result.tally.messages, result.messages,
                    result.contended_flows, methods));
  }

  void log(std::string_view text) const {
    if (logs_) fmt::print(stderr, "tutti: {}: {}\n", plan_.jobs.front().name, text);
  }

  const Plan& plan_;
  const PredictOptions& options_;
  const ShortPipelines pipelines_;
  const bool logs_ = detail::log_level() == detail::LogLevel::debug;
  TimeGrid grid_;
  TimeGrid small_grid_{/*small_case=*/true};
  detail::Sampling sampling_;
  std::optional<Run> last_pipeline_;  // the last run that shortened a pipeline
  double expected_messages_;
  int runs_ = 0;
  bool contended_ = false;
  std::uint64_t simulated_ = 0;
  double load_ = 0;
  double effort_ = 0;
};

// The time of a workload is not linear in the length of a pipeline, since calls hide behind compute
// and behind each other. So each call's pipeline is first extrapolated alone.
Run sample_workload(const Plan& plan, const PredictOptions& options) {
  PredictOptions for_one_call = options;
  for_one_call.small_case = 0;
  for_one_call.avoids_blind_spots = false;
  for_one_call.reports_progress = false;
  ShortPipelines pipelines;
  double pipeline_error = 0;
  for (const JobPlan& job : plan.jobs) {
    Plan alone{plan.cluster, {job}};
    JobPlan& one_call = alone.jobs.front();
    one_call.start = {};
    for (std::size_t i = 0; i < job.calls.size(); ++i) {
      const ResolvedCall& first = job.calls[i].by_group.front();
      one_call.steps = {CallStep{i}};
      one_call.name = fmt::format("{}, a call of {} alone", job.name, first.choice.text());
      const auto measured = Sampler{alone, for_one_call}.measure_pipeline();
      if (!measured) continue;
      pipelines.emplace(&job.calls[i], measured->first);
      pipeline_error = std::max(pipeline_error, measured->second);
    }
  }
  Run result = Sampler{plan, options, std::move(pipelines)}.predict();
  if (!result.exact) result.error_estimate = std::max(result.error_estimate, pipeline_error);
  return result;
}

}  // namespace

Run predict(const Plan& plan, const PredictOptions& options) {
  const bool in_full = runs_in_full(plan, options);
  const double load = std::ceil(load_of(plan.stated));
  // Even the smallest sample has about one message for each rank.
  const double least = in_full ? load : std::min<double>(load, plan.ranks());
  check_limit(std::max(least, load_of(plan.unavoidable)), options.max_unsampled_messages);
  return in_full || plan.has_one_step() ? Sampler{plan, options}.predict()
                                        : sample_workload(plan, options);
}

}  // namespace tutti::sim
