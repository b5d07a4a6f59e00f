#include "scenarios/studies/trace.hpp"

#include <algorithm>
#include <tutti/detail/serialise.hpp>

#include "scenarios/studies/comparisons.hpp"
#include "scenarios/studies/prediction.hpp"
#include "scenarios/studies/runner.hpp"
#include "scenarios/studies/workload.hpp"
#include "sim/run/predict.hpp"

namespace tutti::scenarios {
namespace {

std::vector<TracedCase> cases_to_trace(const std::vector<StudyResult>& results) {
  std::vector<TracedCase> cases;
  for (const StudyResult& result : results) {
    const auto* grids = std::get_if<Grids>(&result.results);
    if (grids == nullptr) continue;
    for (const Grid& grid : *grids) {
      const std::vector<Win> wins = wins_of(grid);
      if (wins.empty()) continue;
      for (const Win& entry : ranking_at(*wins.back().at))
        cases.push_back({result.study, &grid, entry});
    }
  }
  return cases;
}

// In a worker.
std::vector<sim::TraceEvent> events_of(const TracedCase& traced) {
  const Setting& setting = *traced.grid->setting;
  const sim::CollectiveStep step =
      step_of(setting.cluster(), setting.placement(), *traced.grid->study, traced.entry.at->size,
              traced.entry.outcome());
  return sim::predict(setting.cluster(), setting.placement(), {step}, {.trace = true}).trace;
}

// A step takes as much room as a message.
double size_in_trace(const WorkloadRun& run) {
  auto size = static_cast<double>(run.result.together.messages);
  for (std::size_t i = 0; i < run.result.jobs.size(); ++i) {
    for (const StepResult& step : run.result.jobs[i].by_step)
      size += step.calls * run.setting->jobs[i].job.ranks();
  }
  return size;
}

// In a worker: the events, and then the steps of each job.
std::vector<std::string> packed_trace(const WorkloadRun& run, const StudyOptions& options) {
  const sim::Result result = trace_jobs(run.setting->workloads(), options);
  std::vector<std::string> packed{pack(result.trace)};
  for (const sim::JobRecord& job : result.jobs) packed.push_back(pack(steps_of(job.timeline)));
  return packed;
}

void fill_in(std::span<TracedJob> jobs, const std::vector<std::string>& packed) {
  std::string_view bytes = packed.front();
  const std::vector<sim::TraceEvent> events = unpack<sim::TraceEvent>(bytes);
  Rank first = 0;
  for (TracedJob& traced : jobs) {
    bytes = packed[traced.job + 1];
    traced.steps = unpack<StepSpan>(bytes);
    traced.in_full = true;
    const Rank ranks = traced.run->setting->jobs[traced.job].job.ranks();
    for (sim::TraceEvent event : events) {
      if (event.rank < first || event.rank >= first + ranks) continue;
      event.rank -= first;
      event.peer = std::max(event.peer - first, -1);
      traced.events.push_back(event);
    }
    first += ranks;
  }
}

std::vector<TracedJob> trace_workloads(const std::vector<StudyResult>& results, double room,
                                       const StudyOptions& options) {
  std::vector<TracedJob> jobs;
  std::vector<std::size_t> firsts;  // of the runs that fit
  std::vector<double> weights;
  for (const StudyResult& result : results) {
    const auto* runs = std::get_if<WorkloadRuns>(&result.results);
    if (runs == nullptr) continue;
    for (const WorkloadRun* run : finished_runs(*runs)) {
      if (const double size = size_in_trace(*run); size <= room) {
        room -= size;
        firsts.push_back(jobs.size());
        weights.push_back(size + 1);
      }
      for (std::size_t i = 0; i < run->result.jobs.size(); ++i)
        jobs.push_back({result.study, run, i, false, run->result.jobs[i].timeline});
    }
  }
  run_simulations(
      "trace", weights, options,
      [&](std::size_t i) { return detail::serialise(packed_trace(*jobs[firsts[i]].run, options)); },
      [&](std::size_t i, const std::string& bytes) {
        fill_in(std::span{jobs}.subspan(firsts[i], jobs[firsts[i]].run->result.jobs.size()),
                detail::deserialise<std::vector<std::string>>(bytes));
      });
  return jobs;
}

}  // namespace

Trace trace_of(const std::vector<StudyResult>& results, const StudyOptions& options) {
  Trace trace;
  std::vector<double> weights;
  std::uint64_t traced = 0;
  for (const TracedCase& each : cases_to_trace(results)) {
    const std::uint64_t messages = each.entry.outcome().prediction->messages;
    if (traced + messages > max_traced_messages) {
      trace.left_out.push_back(each);
      continue;
    }
    traced += messages;
    weights.push_back(static_cast<double>(messages + 1));
    trace.cases.push_back(each);
  }
  run_simulations(
      "trace", weights, options, [&](std::size_t i) { return pack(events_of(trace.cases[i])); },
      [&](std::size_t i, std::string_view bytes) {
        trace.cases[i].events = unpack<sim::TraceEvent>(bytes);
      });
  trace.jobs = trace_workloads(results, static_cast<double>(max_traced_messages - traced), options);
  return trace;
}

}  // namespace tutti::scenarios
