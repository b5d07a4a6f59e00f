#include "scenarios/answer.hpp"

#include <algorithm>

#include "algorithms/base/files.hpp"
#include "scenarios/present/html/html.hpp"
#include "scenarios/present/trace.hpp"

namespace tutti::scenarios {
namespace {

void check_outputs(const Scenario& scenario, const Outputs& outputs) {
  if (!outputs.report.empty()) check_report_path(outputs.report);
  if (outputs.trace.empty()) return;
  detail::check_writable(outputs.trace);
  if (outputs.trace == outputs.report) throw InputError("--report and --trace name the same file");
  const auto is_bisection = [](const Study& study) {
    return std::holds_alternative<BisectionStudy>(study.subject);
  };
  if (std::ranges::all_of(scenario.studies, is_bisection)) {
    throw InputError(
        "--trace: only collectives and workloads have a timeline, and no study predicts one");
  }
}

}  // namespace

void declare_outputs(Flags& flags, Outputs& outputs, bool traces) {
  flags.text("--report", "FILE.html", "also write a page with the findings and charts",
             outputs.report);
  if (traces)
    flags.text("--trace", "FILE.json", "also write a timeline for Perfetto, of the largest size",
               outputs.trace);
}

Answer answer(const Scenario& scenario, StudyOptions options, const Outputs& outputs) {
  check_outputs(scenario, outputs);
  options.link_loads = options.link_loads || !outputs.report.empty();
  const std::vector<StudyResult> results = run_studies(scenario, options);
  const Trace trace = outputs.trace.empty() ? Trace{} : trace_of(results, options);
  Answer whole{answer_of(scenario, results, options)};
  if (options.stopped()) return whole;
  if (!outputs.report.empty()) whole.files.emplace_back(outputs.report, to_html(whole.page));
  if (!outputs.trace.empty()) whole.files.emplace_back(outputs.trace, to_chrome_trace(trace));
  std::ranges::move(warnings_of(trace), std::back_inserter(whole.warnings));
  return whole;
}

void Answer::write_files() const {
  for (const auto& [path, content] : files) detail::write_file(path, content);
}

}  // namespace tutti::scenarios
