// A large case is run at rising levels of detail, each with twice the samples of the one before,
// for as long as the policy asks for more. The difference of the last two is the error estimate.
#include "sim/predict/predict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/predict/blind_spots.hpp"
#include "sim/predict/case_runs.hpp"
#include "sim/predict/extrapolation.hpp"
#include "sim/predict/outline.hpp"
#include "sim/predict/policy.hpp"

namespace tutti::sim {
namespace {

// Errors, as fractions. docs/simulation.md says how often they hold.
constexpr double good_error = 0.004;
constexpr double unknown_error = 0.1;
constexpr double unknown_error_of_segments = 0.5;
constexpr double min_error = 0.002;
// Of the time that is not compute, where samples agree with each other. These two are fitted:
// `benchmarks/simulator/errors.py --seed 1 --keep FOLDER` lists the cases that they must cover.
constexpr double min_uncontended_error = 0.015;
constexpr double min_contended_error = 0.03;
constexpr double grid_error = 0.02;
constexpr double drift_error = 0.15;

// In the unit of policy.hpp.
constexpr double effort_of_first_level = 3e4;
constexpr double effort_to_check = 2e4;  // for each rank: the most that a second level may take

// A workload whose distinct calls have no more messages is tried in full first, since it may fold.
constexpr double max_messages_to_follow = 3e6;

// A message in flight takes about a kilobyte.
constexpr double max_messages_in_flight = 1e6;

// Samples miss less beside a background call than beside a straggler or another job, and nearly
// every training step has one. So it is worth only a few seconds to avoid them.
constexpr double max_load_with_background_calls = 3e6;

// The load that the algorithms state, with each distinct call counted once.
double distinct_load(const Plan& plan) {
  double load = 0;
  for (const JobPlan& job : plan.jobs) {
    for (const GroupCall& call : job.calls) {
      for (const ResolvedCall& each : call.by_group) load += load_of(each.stated);
    }
  }
  return load;
}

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

struct SampleLevel {
  Run raw;
  Run corrected;  // extrapolated from this level and the one before
  Work work;
  double error = 0;
  bool checked = true;  // whether anything is known of the error
};

class Sampler {
 public:
  Sampler(const Plan& plan, const PredictOptions& options)
      : plan_(plan), options_(options), runs_(plan, options) {}

  Run predict() {
    std::optional<Run> whole = run_without_samples();
    if (!whole && !plan_.has_one_step()) measure_pipelines();
    Run result =
        whole ? std::move(*whole) : refine(first_level(plan_.has_one_step() && !options_.rough));
    result.simulated_messages = runs_.simulated_messages();
    if (!result.exact) {
      const double unseen = runs_.contended() ? min_contended_error : min_uncontended_error;
      result.error_estimate = std::max({result.error_estimate, min_error, pipeline_error_,
                                        unseen * communicating_share(result), blind_error(result)});
    }
    if (runs_.used_grid()) {
      result.exact = false;
      result.error_estimate =
          std::max(std::hypot(result.error_estimate, grid_error), spread_of(result));
    }
    if (!result.exact) keep_to_capacity(result);
    return result;
  }

 private:
  std::optional<Run> run_without_samples() {
    const double stated = load_of(plan_.stated);
    const auto limit = static_cast<double>(options_.max_unsampled_messages);
    if (options_.exact || plan_.is_streamed()) {
      check_limit(distinct_load(plan_), options_.max_unsampled_messages);
      const char* reason = options_.exact ? "an exact time is asked for" : "it is a recording";
      if (auto whole = runs_.run_in_full(limit, reason)) return whole;
      throw_past(options_.max_unsampled_messages);
    }
    const double most = max_unsampled_load(plan_, options_);
    const bool may_fold = !plan_.has_one_step() && distinct_load(plan_) <= max_messages_to_follow;
    if (stated == 0 || (stated > most && !may_fold)) return std::nullopt;
    if (stated <= most) check_limit(stated, options_.max_unsampled_messages);
    return runs_.run_in_full(std::min(most, limit), reason_not_to_sample());
  }

  // The time of an alltoall whose flows all meet can be chaotic, and the grid disturbs it like any
  // small change. Another run, with one rank a little late, shows by how much that can move it.
  double spread_of(const Run& run) const {
    constexpr Seconds nudge{1e-6};
    if (!plan_.has_one_step() || largest_alltoall(plan_) == 0 || run.sampling ||
        run.rank_classes > 0 || runs_.spent().effort() > effort_worth(grid_error))
      return 0;
    topology::Placement placement = *plan_.jobs.front().placement;
    placement.stragglers.push_back({placement.ranks() / 2, nudge});
    Plan nudged = plan_;
    nudged.jobs.front().placement = &placement;
    const Seconds change = sim::run(nudged, {.grid = run.grid}).seconds - run.seconds;
    const double spread = std::max({change - nudge, Seconds{} - change, Seconds{}}) / run.seconds;
    runs_.log(fmt::format("a rank that is 1 µs late moves the time by {:.2g}%", 100 * spread));
    return spread;
  }

  std::string_view reason_not_to_sample() const {
    return runs_.has_few_messages() || interference_in(plan_) == Interference::none
               ? "that costs little"
               : "a straggler, a background call or another job can disturb its loops";
  }

  // The time of a workload is not linear in the length of a pipeline, since calls hide behind
  // compute and behind each other. So each call's pipeline is first extrapolated alone.
  void measure_pipelines() {
    PredictOptions for_one_call = options_;
    for_one_call.small_case = 0;
    for_one_call.avoids_blind_spots = false;
    for_one_call.reports_progress = false;
    for (const JobPlan& job : plan_.jobs) {
      Plan alone{plan_.cluster, {job}};
      JobPlan& one_call = alone.jobs.front();
      one_call.start = {};
      for (std::size_t i = 0; i < job.calls.size(); ++i) {
        const ResolvedCall& first = job.calls[i].by_group.front();
        // One extrapolation must serve all groups.
        if (std::ranges::any_of(job.calls[i].by_group, [&](const ResolvedCall& each) {
              return each.choice.text() != first.choice.text();
            }))
          continue;
        one_call.steps = {CallStep{}};
        one_call.calls = {job.calls[i]};
        one_call.name = fmt::format("{}, a call of {} alone", job.name, first.choice.text());
        if (!has_long_pipeline(alone)) continue;
        Sampler sampler{alone, for_one_call};
        // The workload adds the rest of a pipeline to its first segments, so those get no weight.
        const SampleLevel level = sampler.first_level(/*weighs_segments=*/false);
        if (const std::optional<Run>& last = sampler.last_pipeline_; last) {
          const Run whole = sampler.refine(level);
          runs_.pipelines[&job.calls[i]] = {last->sampling->periods,
                                            std::max(whole.seconds - last->seconds, Seconds{})};
          pipeline_error_ = std::max(pipeline_error_, whole.error_estimate);
        }
      }
    }
  }

  Run refine(SampleLevel level) {
    if (level.corrected.exact || options_.rough) return level.corrected;
    // An algorithm that states no cost has now shown it.
    if (load_of(plan_.stated) == 0 && runs_.whole_load() <= max_unsampled_load(plan_, options_) &&
        runs_.within_limit(runs_.whole_load())) {
      if (auto whole = runs_.run_in_full(runs_.whole_load(), reason_not_to_sample())) return *whole;
    }
    for (double share = runs_.share();;) {
      const Decision decision = decide(prospects_after(level, share));
      if (decision.action == Decision::Action::sample_more) {
        level = next_level(level);
        share = std::max(share, runs_.share());
        if (level.corrected.exact) return level.corrected;
      } else if (decision.action == Decision::Action::run_in_full) {
        if (auto whole = runs_.run_in_full(2 * share * runs_.whole_load(), decision.reason))
          return *whole;
        share = 1;  // the sample folded, but the whole does not
      } else {
        runs_.log(fmt::format("extrapolated to {}, with samples that differ by {:.2g}%, because {}",
                              to_string(level.corrected.seconds), 100 * level.error,
                              decision.reason));
        level.corrected.error_estimate = level.error;
        return level.corrected;
      }
    }
  }

  // `share` is that of the load which a run in full is expected to simulate.
  Prospects prospects_after(const SampleLevel& level, double share) const {
    const double growth = growth_of_samples(plan_);
    const double next = (growth * level.work.simulating) + (2 * level.work.following);
    const double load = share * runs_.whole_load();
    const double followed = share < 1 ? effort_of_following * operations_to_follow() : 0;
    // Where shifts or a deep pipeline are uncertain, more samples rarely settle it.
    const double unsettled =
        sampling_.skipped_shifts ? level.error : level.corrected.error_estimate;
    return {
        .error = level.error,
        .tolerance = runs_.used_grid() ? 2 * good_error : good_error,
        .must_check = !level.checked && next <= max_effort_to_check(),
        .lasting_error = std::max(level.checked ? unsettled : 0, blind_error(level.corrected)),
        .spent = runs_.spent().effort(),
        .next_samples = next,
        .in_full = (level.work.simulating / level.work.load * load) + followed,
        .may_sample_more = runs_.within_limit(growth * level.work.load),
        .may_run_in_full = (options_.avoids_blind_spots || unsettled > large_error) &&
                           runs_.within_limit(load) &&
                           (!sampling_.skipped_concurrent_steps || load <= max_messages_in_flight)};
  }

  double max_effort_to_check() const { return effort_to_check * std::max(plan_.ranks(), 512); }

  // What the search for symmetry must follow before a run in full. A message is two operations, and
  // a copy is one.
  double operations_to_follow() const {
    if (!plan_.has_one_step()) return 2 * distinct_load(plan_);
    return (2 * runs_.expected_messages()) + plan_.stated.copies;
  }

  double blind_error(const Run& run) const {
    return std::max({interference_error(plan_, run), collision_error(plan_, run),
                     stagger_error(plan_, run), pacing_error(plan_, run)});
  }

  SampleLevel first_level(bool weighs_segments) {
    // A workload has many calls, which may each be as large as a whole case. And the first sample
    // must cost little beside the whole, which may run after all.
    const double affordable = plan_.has_one_step() ? effort_of_first_level / 2 : 0;
    const double worthwhile = std::max(8.0 * plan_.ranks(), runs_.whole_load() / 40);
    const auto strata = static_cast<std::size_t>(std::min(affordable, worthwhile) / plan_.ranks());
    sampling_ = {.strata = std::clamp<std::size_t>(std::bit_floor(strata), 2, 16),
                 .periods = 1,
                 .max_segment_weight = weighs_segments ? detail::Weight::max_steps : 1};
    SampleLevel level = measure_level(max_effort_to_check());
    // One sample of steps says nothing of its own error.
    level.checked = !sampling_.skipped_steps();
    const double unknown = sampling_.segment_weight > 1 ? unknown_error_of_segments : unknown_error;
    level.error = std::max(large_error, level.checked ? level.raw.error_estimate
                                                      : unknown * communicating_share(level.raw));
    return level;
  }

  SampleLevel next_level(const SampleLevel& before) {
    sampling_.strata *= 2;
    sampling_.max_segment_weight = static_cast<std::size_t>(sampling_.segment_weight / 2);
    // Nested pipelines are costly, so the weights are checked before the outer one is lengthened.
    const bool keeps_lengths = sampling_.segment_weight > 1 && last_pipeline_ && !before.checked;
    if (keeps_lengths) sampling_.periods /= 2;
    SampleLevel level =
        measure_level(effort_worth(before.checked ? before.error / 2 : large_error));
    if (level.raw.exact) return level;
    if (sampling_.skipped_shifts) {
      // Two samples of shifts may agree by chance.
      level.error = std::max({difference(before.corrected, level.raw),
                              before.checked ? before.error / 3 : 0, drift_uncertainty(level.raw)});
    } else {
      level.corrected = extrapolate_weights(plan_, before.raw, level.raw);
      const double correction = difference(level.raw, level.corrected);
      // If the level before only guessed a pipeline's pace and this one does not, their difference
      // says little of this level's error.
      const bool withdrawn = sampling_.paced && before.corrected.error_estimate > 0 &&
                             level.corrected.error_estimate == 0;
      const double change = withdrawn ? 0 : difference(before.corrected, level.corrected);
      level.error = before.checked ? std::max(change, correction / 3) : correction / 2;
    }
    // Agreement with an uncertain result proves little.
    level.error = std::max({level.error, level.corrected.error_estimate,
                            before.corrected.error_estimate / 4, keeps_lengths ? large_error : 0});
    return level;
  }

  // Eager senders drift apart by a few steps, and then different shifts meet on the links. Weighted
  // steps are too long for that, so samples can agree with each other and still be off.
  double drift_uncertainty(const Run& run) const {
    if (!runs_.contended() || !run.tally.eager_steps) return 0;
    return drift_error * (run.critical_path.bandwidth / run.seconds);
  }

  SampleLevel measure_level(double budget) {
    const Work before = runs_.spent();
    const Run result = sample(budget);
    return {.raw = result, .corrected = result, .work = runs_.spent() - before};
  }

  // Runs the present number of steps of each loop, and a pipeline twice as long as before.
  Run sample(double budget) {
    if (!last_pipeline_ || sampling_.skipped_steps()) {
      sampling_.skipped_shifts = false;
      sampling_.max_like_weight = sampling_.segment_weight = 1;
      // A pipeline always gets a second run.
      Run result = runs_.run_sample(sampling_, last_pipeline_ ? unlimited : budget);
      if (!sampling_.skipped_segments()) return result;
      last_pipeline_ = std::move(result);
    }
    sampling_.periods *= 2;
    Run longer = runs_.run_sample(sampling_, budget);
    if (!sampling_.skipped_segments()) return longer;
    Run whole = extrapolate_pipeline(*last_pipeline_, longer);
    last_pipeline_ = std::move(longer);
    return whole;
  }

  const Plan& plan_;
  const PredictOptions& options_;
  CaseRuns runs_;
  double pipeline_error_ = 0;
  detail::Sampling sampling_;
  std::optional<Run> last_pipeline_;  // the last run that shortened a pipeline
};

}  // namespace

Run predict(const Plan& plan, const PredictOptions& options) {
  // Even the smallest sample has about one message for each rank.
  const double least = std::min<double>(std::ceil(load_of(plan.stated)), plan.ranks());
  check_limit(std::max(least, load_of(plan.unavoidable)), options.max_unsampled_messages);
  return Sampler{plan, options}.predict();
}

}  // namespace tutti::sim
