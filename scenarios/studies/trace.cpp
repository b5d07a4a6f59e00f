#include "scenarios/studies/trace.hpp"

#include <algorithm>

#include "scenarios/studies/runner.hpp"

namespace tutti::scenarios {
namespace {

auto hosts_of(const PlacedJob& job) {
  return [job](Rank rank) { return job.host_of(rank); };
}

void add_simulated(Trace& trace, const TraceRequest& request, sim::Result& result) {
  Rank first = 0;
  for (std::size_t i = 0; i < request.jobs.size(); ++i) {
    const WorkloadJob& job = request.jobs[i];
    TracedJob& traced = trace.jobs.emplace_back(TracedJob{job.name, hosts_of(job.job)});
    if (!request.predicted.empty()) traced.result = std::move(result.jobs[i]);
    for (sim::TraceEvent event : result.trace) {
      if (event.rank < first || event.rank >= first + job.job.ranks()) continue;
      event.rank -= first;
      event.peer = std::max(event.peer - first, -1);
      traced.events.push_back(event);
    }
    first += job.job.ranks();
  }
}

void add_predicted(Trace& trace, const TraceRequest& request) {
  (request.predicted.empty() ? trace.left_out : trace.abridged)
      .push_back(request.jobs.front().name);
  for (std::size_t i = 0; i < request.predicted.size(); ++i)
    trace.jobs.push_back(
        {request.jobs[i].name, hosts_of(request.jobs[i].job), request.predicted[i]});
}

}  // namespace

Trace trace_of(const std::vector<TraceRequest>& requests, StudyOptions options) {
  std::vector<Case> cases;
  std::vector<bool> fits;
  double room = max_traced_messages;
  for (const TraceRequest& request : requests) {
    fits.push_back(request.size <= room);
    if (!fits.back()) continue;
    room -= request.size;
    cases.push_back({.jobs = request.jobs, .weight = request.size + 1, .with_trace = true});
  }
  options.exact = true;
  options.max_messages = std::numeric_limits<std::uint64_t>::max();
  std::vector<CaseOutcome> outcomes = predict_cases("trace", cases, options);

  Trace trace;
  auto outcome = outcomes.begin();
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (!fits[i]) {
      add_predicted(trace, requests[i]);
    } else if (std::optional<sim::Result>& result = (outcome++)->result) {
      add_simulated(trace, requests[i], *result);
    } else {
      trace.failed.push_back(requests[i].jobs.front().name);
    }
  }
  return trace;
}

}  // namespace tutti::scenarios
