#include "sim/run/job_run.hpp"

#include <algorithm>
#include <tutti/registry.hpp>

#include "algorithms/runtime/selector.hpp"

namespace tutti::sim {

namespace {

bool is_foreign(const Algorithm* algorithm) { return !detail::is_built_in(*algorithm); }

// A built-in algorithm may nest any registered one.
bool may_run_foreign_code(const Workload& steps) {
  const bool registered = std::ranges::any_of(all_collectives, [](Collective collective) {
    return std::ranges::any_of(algorithms_for(collective), is_foreign);
  });
  return registered || std::ranges::any_of(steps, [](const Step& step) {
           const auto* call = std::get_if<CollectiveStep>(&step);
           return call != nullptr && is_foreign(&call->choice.algorithm());
         });
}

}  // namespace

JobRun::JobRun(const JobPlan& job, const RunSettings& settings, Rank first)
    : plan(&job),
      first_rank(first),
      traffic(job.labels.size()),
      may_poll(may_run_foreign_code(*job.steps)),
      settings_(settings) {}

JobRun::CallSampling JobRun::sampling_of(const GroupCall& call) {
  if (sampling() == nullptr || (call.uneven && !call.uneven->may_sample)) return {};
  if (settings_.pipelines == nullptr) return {sampling()};
  const auto known = settings_.pipelines->find(&call);
  const ShortPipeline pipeline =
      known != settings_.pipelines->end() ? known->second : ShortPipeline{};
  const detail::Sampling loops{.strata = sampling()->strata, .periods = pipeline.periods};
  return {&loops_.try_emplace(&call, loops).first->second, pipeline.rest};
}

std::size_t JobRun::samples_of(const RepeatStep& repeat, std::size_t count,
                               std::size_t outer) const {
  if (sampling() == nullptr || !repeat.may_sample) return count;
  // Iterations are more alike than the steps of a ring, and each holds whole collectives.
  const std::size_t samples =
      std::max<std::size_t>(sampling()->strata / 2 / (repeat.in_step ? outer : 1), 1);
  if (count < 2 * samples) return count;
  sampling()->max_like_weight = std::max(sampling()->max_like_weight,
                                         static_cast<double>(count) / static_cast<double>(samples));
  return samples;
}

bool JobRun::report_sampling() const {
  bool cut_short = false;
  for (const auto& [call, loops] : loops_) {
    sampling()->skipped_shifts = sampling()->skipped_shifts || loops.skipped_shifts;
    sampling()->max_like_weight = std::max(sampling()->max_like_weight, loops.max_like_weight);
    cut_short = cut_short || loops.skipped_segments();
  }
  return cut_short;
}

const bisection::Partners& JobRun::partners_of(const FlowStep& step, Rank rank) {
  std::vector<bisection::Partners>& partners = partners_[&step];
  if (partners.empty()) partners = bisection::partners_of(step.flows, plan->world->size());
  return partners[rank];
}

bool JobRun::watches(Rank rank) const {
  return settings_.watch_all || std::ranges::binary_search(plan->watched, rank);
}

void JobRun::add_to_timeline(const Span& span) {
  if (timeline.size() < max_spans) {
    timeline.push_back(span);
  } else {
    timeline_is_cut = true;
  }
}

}  // namespace tutti::sim
