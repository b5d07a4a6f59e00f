#include "sim/predict/blind_spots.hpp"

#include <algorithm>
#include <cmath>

#include "sim/model/router.hpp"

namespace tutti::sim {
namespace {

// Of the time that is not compute. The most that has been seen beside background calls is 12%.
constexpr double overlap_error = 0.15;

bool has_background_call(const PlanSteps& steps) {
  return std::ranges::any_of(steps, [](const PlanStep& step) {
    if (const auto* repeat = std::get_if<RepeatStep>(&step))
      return has_background_call(repeat->steps);
    const auto* call = std::get_if<CallStep>(&step);
    return call != nullptr && call->handle.has_value();
  });
}

bool is_mostly_contended(const Run& run) { return 2 * run.contended_flows >= run.tally.messages; }

}  // namespace

Interference interference_in(const Plan& plan) {
  const JobPlan& job = plan.jobs.front();
  if (plan.jobs.size() > 1) return Interference::other_job;
  if (!job.placement->stragglers.empty()) return Interference::straggler;
  return has_background_call(job.steps) ? Interference::background_call : Interference::none;
}

double largest_alltoall(const Plan& plan) {
  double largest = 0;
  for (const JobPlan& job : plan.jobs) {
    for (const GroupCall& call : job.calls) {
      if (call.by_group.front().choice.algorithm().collective != Collective::alltoall) continue;
      double messages = 0;
      for (const ResolvedCall& each : call.by_group) messages += each.stated.messages;
      largest = std::max(largest, messages);
    }
  }
  return largest;
}

double communicating_share(const Run& run) {
  double largest = 0;
  for (const JobResult& job : run.jobs) {
    if (job.seconds > job.compute) largest = std::max(largest, 1 - (job.compute / job.seconds));
  }
  return largest;
}

double interference_error(const Plan& plan, const Run& run) {
  const Interference interference = interference_in(plan);
  if (interference == Interference::none) return 0;
  const double share = communicating_share(run);
  if (interference == Interference::other_job) return share;
  double error = plan.has_one_step() ? 0 : overlap_error * share;
  // The others may have done anything from none to all of their work while a rank was late.
  for (const Straggler& straggler : plan.jobs.front().placement->stragglers) {
    const double late = straggler.delay / run.seconds;
    error = std::max(error, std::min(late, 1 - late));
  }
  return error;
}

// If each of n links gets m flows on average, the fullest gets about m + √(2 m ln n).
// Source: Raab and Steger, "Balls into bins: a simple and tight analysis", RANDOM 1998.
double collision_error(const Plan& plan, const Run& run) {
  const topology::Topology& topology = plan.cluster.topology();
  if (!run.sampling || !run.sampling->skipped_concurrent_steps || !topology.router->hashes_flows())
    return 0;
  // Repeated calls take the same routes, so their collisions do not average out.
  double all_bytes = 0;
  for (const JobResult& job : run.jobs) {
    for (const StepResult& step : job.by_step) all_bytes += step.bytes;
  }
  const double flow_bytes = all_bytes / std::max(largest_alltoall(plan), 1.0);
  const std::vector<double>& bytes = run.carried.link_bytes;
  const double log_links = std::log(static_cast<double>(bytes.size()));
  double longest = 0;
  for (topology::LinkId link = 0; link < 2 * topology.cables.size(); ++link) {
    const topology::Cable& cable = topology.cables[link / 2];
    if (bytes[link] == 0 || std::min(cable.a, cable.b) < topology.hosts) continue;
    const double excess = std::sqrt(2 * log_links * flow_bytes / bytes[link]);
    longest = std::max(longest, run.carried.link_seconds[link] * (1 + excess));
  }
  return std::max(0.0, (longest - run.bottleneck.busy.value) / run.seconds.value);
}

double stagger_error(const Plan& plan, const Run& run) {
  // Of the time that bytes take. The most that has been seen is 22%.
  constexpr double max_gain = 0.3;
  const double ranks = plan.ranks();
  const bool is_ring = plan.has_one_step() && run.sampling && run.sampling->max_like_weight > 1 &&
                       run.tally.represented >= (ranks - 1) * (ranks - 1);
  // Ranks that are alike stay in step.
  if (!is_ring || run.rank_classes > 0 || !is_mostly_contended(run)) return 0;
  const Seconds slack = std::max(run.seconds - run.bottleneck.busy, Seconds{});
  return std::min(max_gain * run.critical_path.bandwidth, slack) / run.seconds;
}

double pacing_error(const Plan& plan, const Run& run) {
  if (!run.sampling || !run.sampling->paced) return 0;
  // Of the time to fill the pipeline. The most that has been seen is 42%.
  constexpr double max_slowing = 0.5;
  // Of the time of the segments that were not run. The most that has been seen is 17%.
  constexpr double max_loss = 0.25;
  const topology::Topology& topology = plan.cluster.topology();
  // Where uplinks are pooled, as in a fat tree, a segment is one flow.
  const bool is_split = topology.router->is_adaptive() &&
                        !topology.router->pools(topology).exist() && is_mostly_contended(run);
  return std::max(max_slowing * (run.filling / run.seconds),
                  is_split ? max_loss * (1 - (1 / run.sampling->segments_per_sample())) : 0);
}

}  // namespace tutti::sim
