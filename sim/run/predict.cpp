// A large case is run at rising levels of detail, each with twice the samples of the one before,
// until two levels agree or the next would cost too much. Their difference is the error estimate.
#include "sim/run/predict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "algorithms/base/text.hpp"
#include "algorithms/base/workers.hpp"
#include "algorithms/runtime/sampling.hpp"
#include "sim/run/extrapolation.hpp"
#include "sim/run/ranks.hpp"

namespace tutti::sim {
namespace {

// Errors, as fractions. docs/simulation.md says how often they hold.
constexpr double good_error = 0.004;
constexpr double unknown_error = 0.1;
constexpr double min_error = 0.002;
constexpr double min_contended_error = 0.01;
constexpr double grid_error = 0.02;
constexpr double drift_error = 0.15;
constexpr double unchecked_error = 0.025;  // of an extrapolation with no second one to compare

// Effort is counted in the messages of a small job that share no link: about three million a
// second.
constexpr double effort_of_first_level = 3e4;
constexpr double effort_of_shared_flow = 10;

// A larger job misses the processor's caches more often.
double effort_of(double load, std::uint64_t shared_flows, Rank ranks) {
  return (load + (effort_of_shared_flow * static_cast<double>(shared_flows))) *
         std::clamp(std::sqrt(ranks / 512.0), 1.0, 5.0);
}

// What it is worth to go on from this error: a second for each per cent, up to twenty.
double effort_allowed(double error) { return 3e8 * std::min(error, 0.2); }

double difference(Seconds before, Seconds after) {
  const double change = std::abs((after - before).value);
  return change > 0 ? change / after.value : 0;
}

double difference(const Result& before, const Result& after) {
  double largest = difference(before.seconds, after.seconds);
  for (std::size_t i = 0; i < after.jobs.size(); ++i)
    largest = std::max(largest, difference(before.jobs[i].seconds, after.jobs[i].seconds));
  return largest;
}

// Compute is the same in every sample.
double communicating_share(const Result& result) {
  double largest = result.jobs.empty() ? 1 : 0;
  for (const JobRecord& job : result.jobs)
    largest = std::max(largest, difference(job.compute, job.seconds));
  return largest;
}

struct Calls {
  std::vector<const GroupCall*> all;
  bool overlap = false;
};

void list_calls(const Workload& steps, Calls& calls) {
  for (const Step& step : steps) {
    if (const auto* repeat = std::get_if<RepeatStep>(&step)) list_calls(repeat->steps, calls);
    const auto* group = std::get_if<GroupStep>(&step);
    if (group == nullptr) continue;
    detail::add_once(calls.all, group->call);
    calls.overlap = calls.overlap || group->handle;
  }
}

// Flows that wait for a tick are credited with bytes, which may add up to more than a link carries.
void keep_to_capacity(Result& result) {
  const Seconds missing = std::max(result.busiest.busy - result.seconds, Seconds{});
  for (JobRecord& job : result.jobs) {
    if (job.start + job.seconds >= (1 - min_error) * result.seconds) lengthen(job, missing);
  }
  result.seconds += missing;
  result.critical_path.bandwidth += missing;
  for (Seconds& finish : result.rank_seconds) finish += missing;
}

bool runs_in_full(const PredictOptions& options) {
  const double stated = load_of(options.expected);
  return options.exact || (stated > 0 && stated <= options.small_case);
}

struct Level {
  WeightedRun raw;
  Result result;  // corrected with the level before
  double effort = 0;
  double load = 0;
  double error = 0;
  bool checked = true;  // whether anything is known of the error
};

class Predictor {
 public:
  /// With `pipelines`, see RunSettings.
  Predictor(const Cluster& cluster, std::span<const JobPlan> jobs, const PredictOptions& options,
            const ShortPipelines* pipelines = nullptr)
      : cluster_(cluster),
        jobs_(jobs),
        locations_(locations_of(jobs)),
        options_(options),
        pipelines_(pipelines),
        expected_messages_(options.expected.messages) {}

  Result predict() {
    Result result = runs_in_full(options_) ? run(nullptr) : refine(first_level());
    result.simulated_messages = simulated_;
    if (grid_.in_use() || small_grid_.in_use()) keep_to_capacity(result);
    if (!result.exact) {
      result.error_estimate =
          std::max(result.error_estimate, contended_ ? min_contended_error : min_error);
    }
    if (grid_.in_use() || small_grid_.in_use()) {
      result.exact = false;
      result.error_estimate = std::hypot(result.error_estimate, grid_error);
    }
    return result;
  }

  /// Of a job that is one call: how to shorten its pipeline, if it has a long one, and the error.
  std::optional<std::pair<ShortPipeline, double>> measure_pipeline() {
    const Level level = first_level();
    if (!shorter_) return std::nullopt;
    const Result whole = refine(level);
    const Seconds rest = std::max(whole.seconds - shorter_->result.seconds, Seconds{});
    return std::pair{ShortPipeline{shorter_periods_, rest}, whole.error_estimate};
  }

 private:
  bool is_workload() const { return pipelines_ != nullptr; }
  Rank ranks() const { return static_cast<Rank>(locations_.size()); }

  Result refine(Level level) {
    if (level.result.exact || options_.rough) return level.result;
    // An algorithm that states no cost has now shown it.
    if (load_of(options_.expected) == 0 && has_few_messages() && within_limit(expected_messages_))
      return run(nullptr);

    while (level.error > (grid_.in_use() ? 2 * good_error : good_error)) {
      const double allowed = effort_allowed(level.error) - effort_;
      // Where shifts or a deep pipeline are this much in doubt, more samples rarely settle it.
      const double doubt = sampling_.skipped_shifts ? level.error : level.result.error_estimate;
      const double whole_load = std::max(expected_messages_, load_of(options_.expected));
      if (level.checked && doubt > unchecked_error && within_limit(whole_load) &&
          level.effort / level.load * whole_load <= allowed) {
        return run(nullptr);
      }
      // In a workload both the repeats and the loops within its calls get twice the samples.
      const double growth = is_workload() ? 4 : 2;
      if (!within_limit(growth * level.load) ||
          growth * level.effort > (level.checked ? allowed : effort_to_check()))
        break;
      level = next_level(level);
      if (level.result.exact) return level.result;
    }
    level.result.error_estimate = level.error;
    return level.result;
  }

  // A single call always gets a second level. That of a long workload could take minutes.
  double effort_to_check() const {
    return is_workload() ? 2e4 * std::max(ranks(), 512) : std::numeric_limits<double>::infinity();
  }

  Level first_level() {
    // A workload has many calls, which may each be as large as a whole case.
    const auto strata =
        is_workload() ? 0 : static_cast<std::size_t>(effort_of_first_level / 2 / ranks());
    sampling_ = {.strata = std::clamp<std::size_t>(std::bit_floor(strata), 2, 16), .periods = 1};
    Level level = measure_level();
    // One sample of steps says nothing of its own error.
    level.checked = !sampling_.skipped_steps();
    level.error = level.checked ? std::max(level.result.error_estimate, unchecked_error)
                                : std::max(unchecked_error,
                                           unknown_error * communicating_share(level.result));
    return level;
  }

  Level next_level(const Level& before) {
    sampling_.strata *= 2;
    Level level = measure_level();
    if (level.result.exact) return level;
    if (sampling_.skipped_shifts) {
      // Two samples of shifts may agree by chance.
      level.error =
          std::max(difference(before.result, level.result), before.checked ? before.error / 3 : 0);
      level.error = std::max(level.error, drift_doubt(level.result));
    } else {
      level.result = extrapolate(before.raw, level.raw);
      const double correction = difference(level.raw.result, level.result);
      level.error = before.checked
                        ? std::max(difference(before.result, level.result), correction / 3)
                        : correction / 2;
    }
    // To agree with a result that was in doubt proves little.
    level.error =
        std::max({level.error, level.result.error_estimate, before.result.error_estimate / 4});
    return level;
  }

  // Eager senders drift apart by a few steps, and then different shifts meet on the links. Weighted
  // steps are too long for that, so samples can agree with each other and still be off.
  double drift_doubt(const Result& result) const {
    if (!contended_ || !eager_steps_) return 0;
    return drift_error * (result.critical_path.bandwidth / result.seconds);
  }

  Level measure_level() {
    const double effort_before = effort_;
    const double load_before = load_;
    const Result result = estimate();
    return {.raw = {result, sampling_.max_like_weight},
            .result = result,
            .effort = effort_ - effort_before,
            .load = load_ - load_before};
  }

  // With the present strata, and with a pipeline twice as long as before.
  Result estimate() {
    if (!shorter_ || sampling_.skipped_steps()) {
      sampling_.skipped_shifts = false;
      sampling_.max_like_weight = 1;
      Result result = run(&sampling_);
      if (!sampling_.skipped_segments()) return result;
      shorter_ = {std::move(result), pipeline_share()};
      shorter_periods_ = sampling_.periods;
    }
    sampling_.periods *= 2;
    PipelineRun longer{run(&sampling_), pipeline_share()};
    if (!sampling_.skipped_segments()) return longer.result;
    Result whole =
        sampling_.paced ? extrapolate_paced(*shorter_, longer) : extrapolate(*shorter_, longer);
    shorter_ = std::move(longer);
    shorter_periods_ = sampling_.periods;
    return whole;
  }

  double pipeline_share() const { return 1 / sampling_.segments_per_sample(); }

  bool within_limit(double load) const {
    return load_ + load <= static_cast<double>(options_.max_messages);
  }

  Result run(detail::Sampling* sampling) {
    const bool small = ranks() <= max_small_job_ranks && has_few_messages();
    const auto watch = [&](const Simulation::Tally& tally) {
      check_limits(tally);
      if (options_.reports_progress && expected_messages_ > 0)
        report_progress(sampling, tally.represented / expected_messages_);
    };
    Simulation simulation{
        cluster_, locations_, {.trace = options_.trace, .bypass = !small, .on_progress = watch}};
    Result result = run_jobs(simulation, jobs_, {sampling, pipelines_, options_.trace},
                             options_.exact ? nullptr
                             : small        ? &small_grid_
                                            : &grid_);
    const Simulation::Tally& tally = simulation.tally();
    check_limits(tally);
    result.exact = result.exact && (sampling == nullptr || !is_sampled());
    ++runs_;
    simulated_ += tally.simulated;
    load_ += load_of_tally(tally);
    effort_ += effort_of(load_of_tally(tally), simulation.shared_flows(), ranks());
    contended_ = contended_ || simulation.shared_flows() > 0;
    eager_steps_ = tally.eager_steps;
    expected_messages_ = tally.represented;
    return result;
  }

  // As stated until there has been a run, and then as counted.
  bool has_few_messages() const { return expected_messages_ <= options_.small_case; }

  bool is_sampled() const { return sampling_.skipped_steps() || sampling_.skipped_segments(); }

  static double load_of_tally(const Simulation::Tally& tally) {
    return load_of({.messages = static_cast<double>(tally.simulated),
                    .copies = static_cast<double>(tally.copies)});
  }

  void check_limits(const Simulation::Tally& tally) const {
    const std::uint64_t limit =
        runs_ > 0 || is_sampled()
            ? options_.max_messages
            : std::min(options_.max_messages, options_.max_unsampled_messages);
    if (simulated_ + tally.simulated > limit) {
      throw TooManyMessages(fmt::format("it simulates more than {} messages", limit));
    }
  }

  // Most sampled cases end after their second run, which takes twice as long as their first.
  void report_progress(const detail::Sampling* sampling, double share_of_run) const {
    const double runs_ahead = sampling != nullptr && is_sampled() && runs_ == 0 ? 2 : 0;
    const double before = std::exp2(runs_) - 1;
    const double present = std::exp2(runs_);
    detail::report_progress((before + (present * std::min(share_of_run, 1.0))) /
                            (before + present + runs_ahead));
  }

  const Cluster& cluster_;
  std::span<const JobPlan> jobs_;
  const std::vector<topology::RankLocation> locations_;
  const PredictOptions& options_;
  const ShortPipelines* pipelines_;
  TimeGrid grid_;
  TimeGrid small_grid_{/*small_case=*/true};
  detail::Sampling sampling_;
  std::optional<PipelineRun> shorter_;
  std::size_t shorter_periods_ = 0;
  double expected_messages_;
  int runs_ = 0;
  bool contended_ = false;
  bool eager_steps_ = false;
  std::uint64_t simulated_ = 0;
  double load_ = 0;
  double effort_ = 0;
};

}  // namespace

Result predict(const Cluster& cluster, const topology::Placement& placement,
               const Workload& workload, const PredictOptions& options) {
  const Group world = placement.group();
  const JobPlan job{&placement, &world, &workload};
  return Predictor{cluster, {&job, 1}, options}.predict();
}

// The time of a workload is not linear in the length of a pipeline, since calls hide behind compute
// and behind each other. So each call's pipeline is first extrapolated alone.
Result predict(const Cluster& cluster, std::span<const JobPlan> jobs,
               const PredictOptions& options) {
  ShortPipelines pipelines;
  double pipeline_error = 0;
  bool shares_processor = false;
  for (const JobPlan& job : runs_in_full(options) ? jobs.first(0) : jobs) {
    Calls calls;
    list_calls(*job.steps, calls);
    for (const GroupCall* call : calls.all) {
      const Workload one_call{GroupStep{call}};
      const JobPlan alone{job.placement, job.world, &one_call};
      const PredictOptions sampled{.exact = false,
                                   .max_messages = options.max_messages,
                                   .max_unsampled_messages = options.max_unsampled_messages,
                                   .small_case = 0,
                                   .reports_progress = false};
      if (const auto measured = Predictor{cluster, {&alone, 1}, sampled}.measure_pipeline()) {
        pipelines.emplace(call, measured->first);
        pipeline_error = std::max(pipeline_error, measured->second);
        shares_processor = shares_processor || (calls.overlap && !call->by_group.front().nccl);
      }
    }
  }
  Result result = Predictor{cluster, jobs, options, &pipelines}.predict();
  // The segments that are left out meet other calls on the links, but not on the processor.
  if (shares_processor)
    pipeline_error = std::max(pipeline_error, unknown_error * communicating_share(result));
  if (!result.exact) result.error_estimate = std::max(result.error_estimate, pipeline_error);
  return result;
}

}  // namespace tutti::sim
