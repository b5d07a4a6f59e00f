#include "sim/run/extrapolation.hpp"

#include <algorithm>
#include <array>

namespace tutti::sim {
namespace {

constexpr std::array path_parts{&CriticalPath::latency, &CriticalPath::bandwidth,
                                &CriticalPath::reduction, &CriticalPath::straggling};

}  // namespace

Result extrapolate(const PipelineRun& shorter, const PipelineRun& longer) {
  const double spans = (1 - longer.share) / (longer.share - shorter.share);
  const auto growth = [&](Seconds before, Seconds after) {
    return spans * std::max(after - before, Seconds{});
  };
  Result whole = longer.result;
  const Seconds by_line = growth(shorter.result.seconds, longer.result.seconds);
  // A pipeline that is deeper than the runs were long never had all its stages busy at once, and
  // so has hidden their contention. The busiest link gives that away.
  const Seconds by_link = (1 - longer.share) * whole.busiest.busy;
  const Seconds added = std::max(by_line, by_link);
  whole.seconds += added;
  whole.error_estimate = added.value > 0 ? (added - by_line) / whole.seconds : 0;
  for (Seconds& finish : whole.rank_seconds) finish += added;

  // The two runs may have different critical paths, so a part may shrink. The rest make up for it.
  CriticalPath grown;
  Seconds sum;
  for (const auto part : path_parts) {
    if (part == &CriticalPath::straggling) continue;
    sum += grown.*part = growth(shorter.result.critical_path.*part, whole.critical_path.*part);
  }
  for (const auto part : path_parts) {
    if (sum.value > 0) whole.critical_path.*part += (by_line / sum) * grown.*part;
  }
  whole.critical_path.bandwidth += sum.value > 0 ? added - by_line : added;
  return whole;
}

Result extrapolate_paced(const PipelineRun& shorter, const PipelineRun& longer) {
  const double spans = (1 - longer.share) / (longer.share - shorter.share);
  Result whole = longer.result;
  // Segments that are too short to hide a hop's latency wait for that.
  const auto [added, part] = std::ranges::max(
      {std::pair{(1 - longer.share) * whole.busiest.busy, &CriticalPath::bandwidth},
       {spans * (whole.busiest_processor - shorter.result.busiest_processor),
        &CriticalPath::reduction},
       {spans * (whole.critical_path.latency - shorter.result.critical_path.latency),
        &CriticalPath::latency}},
      {}, [](const auto& pace) { return pace.first; });
  whole.seconds += added;
  whole.critical_path.*part += added;
  for (Seconds& finish : whole.rank_seconds) finish += added;
  return whole;
}

void lengthen(JobRecord& job, Seconds added) {
  Seconds exposed;
  for (const StepRecord& step : job.steps) exposed += step.times.exposed;
  if (exposed.value <= 0) return;
  const double scale = 1 + (added / exposed);
  for (StepRecord& step : job.steps) {
    step.times.seconds += (scale - 1) * step.times.exposed;
    step.times.exposed = scale * step.times.exposed;
    step.times.waiting = scale * step.times.waiting;
  }
  const double stretch = 1 + (added / job.seconds);
  for (Span& span : job.timeline) {
    for (Seconds* date : {&span.start, &span.end})
      *date = job.start + (stretch * (*date - job.start));
  }
  job.seconds += added;
}

Result extrapolate(const WeightedRun& coarser, const WeightedRun& finer) {
  Result whole = finer.result;
  if (coarser.weight <= finer.weight) return whole;
  const double spans = (finer.weight - 1) / (coarser.weight - finer.weight);
  // The part that is true cannot be less than nothing, and is rarely less than half.
  const auto scale_of = [&](Seconds working, Seconds change) {
    return working.value > 0 ? std::clamp(1 + (spans * change / working), 0.5, 1.5) : 1;
  };
  if (!whole.jobs.empty()) {
    whole.seconds = {};
    for (std::size_t i = 0; i < whole.jobs.size(); ++i) {
      JobRecord& job = whole.jobs[i];
      Seconds working;
      for (const StepRecord& step : job.steps) working += step.times.exposed;
      lengthen(job,
               (scale_of(working, job.seconds - coarser.result.jobs[i].seconds) - 1) * working);
      whole.seconds = std::max(whole.seconds, job.start + job.seconds);
    }
    return whole;
  }
  const Seconds working = whole.seconds - whole.critical_path.straggling;
  const double scale = scale_of(working, whole.seconds - coarser.result.seconds);
  const Seconds added = (scale - 1) * working;
  whole.seconds += added;
  for (Seconds& finish : whole.rank_seconds) finish += added;
  for (const auto part : path_parts) {
    if (part != &CriticalPath::straggling)
      whole.critical_path.*part = scale * whole.critical_path.*part;
  }
  return whole;
}

}  // namespace tutti::sim
