#include "scenarios/studies/trace.hpp"

#include <algorithm>
#include <tuple>

#include "scenarios/studies/prediction.hpp"
#include "scenarios/studies/runner.hpp"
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
  std::vector<sim::TraceEvent> events =
      sim::predict(setting.cluster(), setting.placement(), {step}, {.trace = true}).trace;
  std::ranges::stable_sort(events, {}, [](const sim::TraceEvent& event) {
    return std::tuple{event.rank, event.start.value};
  });
  return events;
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
  return trace;
}

}  // namespace tutti::scenarios
