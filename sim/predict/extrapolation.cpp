#include "sim/predict/extrapolation.hpp"

#include <algorithm>
#include <array>

namespace tutti::sim {
namespace {

// The parts of a critical path that grow with the work.
constexpr std::array working_parts{&CriticalPath::latency, &CriticalPath::bandwidth,
                                   &CriticalPath::reduction};

// Makes the job's exposed communication longer.
void lengthen(JobResult& job, Seconds added) {
  if (job.exposed.value <= 0) return;
  const double scale = 1 + (added / job.exposed);
  for (StepResult& step : job.by_step) {
    step.seconds += (scale - 1) * step.exposed;
    step.exposed = scale * step.exposed;
    step.waiting = scale * step.waiting;
  }
  job.exposed = scale * job.exposed;
  job.waiting = scale * job.waiting;
  const double stretch = 1 + (added / job.seconds);
  for (StepSpan& span : job.timeline) {
    for (Seconds* time : {&span.start, &span.end})
      *time = job.start + (stretch * (*time - job.start));
  }
  job.seconds += added;
}

// Makes the run and the jobs that end with it longer. The caller extends the critical path.
void lengthen(Run& run, Seconds added) {
  constexpr double tie = 0.002;
  for (JobResult& job : run.jobs) {
    if (job.start + job.seconds >= (1 - tie) * run.seconds) lengthen(job, added);
  }
  run.seconds += added;
  for (Seconds& finish : run.rank_seconds) finish += added;
}

double share_of_segments(const Run& run) { return 1 / run.sampling->segments_per_sample(); }

// A paced pipeline takes the time of the longer run, and then as long as its busiest link or
// processor needs for the remaining work. Segments too short to hide a hop's latency wait for that.
Run extrapolate_paced(const Run& shorter, Run whole, double spans) {
  const auto [least, busy_part] = std::ranges::max(
      {std::pair{(1 - share_of_segments(whole)) * whole.bottleneck.busy, &CriticalPath::bandwidth},
       {spans * (whole.busiest_processor - shorter.busiest_processor), &CriticalPath::reduction}},
      {}, [](const auto& pace) { return pace.first; });
  const Seconds added =
      std::max(least, spans * (whole.critical_path.latency - shorter.critical_path.latency));
  const auto part = added > least ? &CriticalPath::latency : busy_part;
  const double share = share_of_segments(whole);
  whole.filling = std::max(whole.seconds - ((share / (1 - share)) * added), Seconds{});
  lengthen(whole, added);
  // Latency also grows when the critical path takes another way, so that pace is only a guess.
  whole.error_estimate = added > least ? ((added - least) / whole.seconds) / 4 : 0;
  whole.critical_path.*part += added;
  return whole;
}

}  // namespace

Run extrapolate_pipeline(const Run& shorter, const Run& longer) {
  const double share = share_of_segments(longer);
  // How many times the difference between the two runs is still missing.
  const double spans = (1 - share) / (share - share_of_segments(shorter));
  if (longer.sampling->paced) return extrapolate_paced(shorter, longer, spans);
  const auto growth = [&](Seconds before, Seconds after) {
    return spans * std::max(after - before, Seconds{});
  };
  Run whole = longer;
  const Seconds by_line = growth(shorter.seconds, longer.seconds);
  // A pipeline that is deeper than the runs were long never had all its stages busy at once, and
  // so has hidden their contention. The load of the busiest link reveals it.
  const Seconds added = std::max(by_line, (1 - share) * whole.bottleneck.busy);
  lengthen(whole, added);
  whole.error_estimate = added.value > 0 ? (added - by_line) / whole.seconds : 0;

  // The two runs may have different critical paths, so a part may shrink. The rest make up for it.
  CriticalPath grown;
  Seconds sum;
  for (const auto part : working_parts)
    sum += grown.*part = growth(shorter.critical_path.*part, whole.critical_path.*part);
  for (const auto part : working_parts) {
    if (sum.value > 0) whole.critical_path.*part += (by_line / sum) * grown.*part;
  }
  whole.critical_path.bandwidth += sum.value > 0 ? added - by_line : added;
  return whole;
}

Run extrapolate_weights(const Plan& plan, const Run& coarser, const Run& finer) {
  Run whole = finer;
  // Weighted segments take longer to fill their pipeline, which outweighs what steps get wrong.
  const auto weight = coarser.sampling->segment_weight > 1 ? &detail::Sampling::segment_weight
                                                           : &detail::Sampling::max_like_weight;
  const double coarse_weight = (*coarser.sampling).*weight;
  const double fine_weight = (*finer.sampling).*weight;
  if (coarse_weight <= fine_weight) return whole;
  const double spans = (fine_weight - 1) / (coarse_weight - fine_weight);
  // The factor that corrects the time spent communicating, clamped to [0.5, 1.5].
  const auto scale_of = [&](Seconds working, Seconds change) {
    return working.value > 0 ? std::clamp(1 + (spans * change / working), 0.5, 1.5) : 1;
  };
  if (plan.has_one_step()) {
    const Seconds working = whole.seconds - whole.critical_path.straggling;
    const double scale = scale_of(working, whole.seconds - coarser.seconds);
    lengthen(whole, (scale - 1) * working);
    for (const auto part : working_parts)
      whole.critical_path.*part = scale * whole.critical_path.*part;
    return whole;
  }
  whole.seconds = {};
  for (std::size_t i = 0; i < whole.jobs.size(); ++i) {
    JobResult& job = whole.jobs[i];
    lengthen(job, (scale_of(job.exposed, job.seconds - coarser.jobs[i].seconds) - 1) * job.exposed);
    whole.seconds = std::max(whole.seconds, job.start + job.seconds);
  }
  return whole;
}

void keep_to_capacity(Run& run) {
  const Seconds missing = std::max(run.bottleneck.busy - run.seconds, Seconds{});
  lengthen(run, missing);
  run.critical_path.bandwidth += missing;
}

}  // namespace tutti::sim
