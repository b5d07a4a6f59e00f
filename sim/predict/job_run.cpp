#include "sim/predict/job_run.hpp"

#include <algorithm>
#include <tutti/registry.hpp>

namespace tutti::sim {

namespace {

bool is_foreign(const Algorithm* algorithm) { return !detail::is_built_in(*algorithm); }

// A built-in algorithm may nest any registered one.
bool may_run_foreign_code(const JobPlan& job) {
  const bool registered = std::ranges::any_of(all_collectives, [](Collective collective) {
    return std::ranges::any_of(algorithms_for(collective), is_foreign);
  });
  return registered || std::ranges::any_of(job.calls, [](const GroupCall& call) {
           return is_foreign(&call.by_group.front().choice.algorithm());
         });
}

}  // namespace

JobRun::JobRun(const Plan& whole, const JobPlan& job, RunSettings& settings, Rank first)
    : plan(job),
      first_rank(first),
      may_poll(may_run_foreign_code(job)),
      traffic(job.labels.size()),
      settings_(settings),
      is_only_step_(whole.has_one_step()),
      // A plan of one step uses the fabric's own totals.
      work_(is_only_step_ ? 0 : job.labels.size()),
      times_(job.labels.size() * job.placement->ranks()),
      sequences_(job.splits.size() * job.placement->ranks()) {
  for (std::size_t label = 0; label < work_.size(); ++label) traffic[label].work = &work_[label];
}

JobRun::CallSampling JobRun::sampling_of(const GroupCall& call) {
  if (sampling() == nullptr || (call.uneven && !call.uneven->may_sample)) return {};
  if (is_only_step_) return {sampling()};
  const auto known = settings_.pipelines.find(&call);
  const ShortPipeline pipeline =
      known != settings_.pipelines.end() ? known->second : ShortPipeline{};
  const detail::Sampling loops{.strata = sampling()->strata, .periods = pipeline.periods};
  return {&loops_.try_emplace(&call, loops).first->second, pipeline.rest};
}

std::size_t JobRun::samples_of(const RepeatStep& repeat, std::size_t count,
                               std::size_t outer) const {
  if (sampling() == nullptr || !repeat.may_sample) return count;
  // Iterations are more alike than the steps of a ring, and each holds whole collectives.
  const std::size_t samples =
      std::max<std::size_t>(sampling()->strata / 2 / (repeat.in_lockstep ? outer : 1), 1);
  if (count < 2 * samples) return count;
  sampling()->max_like_weight = std::max(sampling()->max_like_weight,
                                         static_cast<double>(count) / static_cast<double>(samples));
  return samples;
}

bool JobRun::report_sampling() const {
  bool cut_short = false;
  for (const auto& [call, loops] : loops_) {
    sampling()->skipped_shifts |= loops.skipped_shifts;
    sampling()->skipped_concurrent_steps |= loops.skipped_concurrent_steps;
    sampling()->max_like_weight = std::max(sampling()->max_like_weight, loops.max_like_weight);
    cut_short = cut_short || loops.skipped_segments();
  }
  return cut_short;
}

const bisection::Partners& JobRun::partners_of(const FlowStep& step, Rank rank) {
  std::vector<bisection::Partners>& partners = partners_[&step];
  if (partners.empty()) partners = bisection::partners_of(step.flows, plan.world->size());
  return partners[rank];
}

bool JobRun::watches(Rank rank) const {
  return settings_.simulation.trace || std::ranges::binary_search(plan.watched, rank);
}

void JobRun::add_to_timeline(const StepSpan& span) {
  constexpr std::size_t max_spans = 500'000;
  if (plan.is_streamed() && !settings_.simulation.trace) return drawn_spans_.add(timeline, span);
  if (timeline.size() < max_spans) timeline.push_back(span);
}

}  // namespace tutti::sim
