#include "scenarios/answer.hpp"

#include <algorithm>

#include "scenarios/present/trace.hpp"

namespace tutti::scenarios {
namespace {

void check_traceable(const Scenario& scenario) {
  const auto is_bisection = [](const Study& study) {
    return std::holds_alternative<BisectionStudy>(study.subject);
  };
  if (std::ranges::all_of(scenario.studies, is_bisection)) {
    throw InputError(
        "--trace: only collectives and workloads have a timeline, and no study predicts one");
  }
}

}  // namespace

Answer answer(const Scenario& scenario, StudyOptions options, const Outputs& outputs) {
  outputs.check();
  if (!outputs.trace.empty()) check_traceable(scenario);
  options.link_loads = options.link_loads || outputs.need_figures();
  const std::vector<StudyResult> results = run_studies(scenario, options);
  const Trace trace = outputs.trace.empty() ? Trace{} : trace_of(results, options);
  Answer whole{answer_of(scenario, results, options)};
  if (options.stopped()) return whole;
  whole.files = outputs.files_of(*whole.results.page);
  if (!outputs.trace.empty()) whole.files.push_back({outputs.trace, to_chrome_trace(trace)});
  std::ranges::move(warnings_of(trace), std::back_inserter(whole.warnings));
  return whole;
}

}  // namespace tutti::scenarios
