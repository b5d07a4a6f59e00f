#include "scenarios/answer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/text.hpp"
#include "scenarios/kinds/study_kind.hpp"
#include "scenarios/present/common/cluster.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/trace.hpp"
#include "scenarios/studies/runner.hpp"

namespace tutti::scenarios {
namespace {

void check_traceable(const Scenario& scenario) {
  if (std::ranges::any_of(scenario.studies,
                          [](const Study& study) { return kind_of(study).has_timeline; }))
    return;
  throw InputError(
      "--trace: only collectives and workloads have a timeline, and no study predicts one");
}

void add_study(Answer& whole, const Scenario& scenario, const Study& study, StudyAnswer& part) {
  for (const auto& [variant, why] : study.unplaced) {
    append(part.rows.emplace_back(fields_of(variant)), {{"skipped", why.reason}});
    part.skips.push_back(fmt::format("Skipped {}: {}.", variant.name, why.reason));
    part.section.notes.push_back(part.skips.back());
  }
  std::string& title = whole.results.page->sections.emplace_back(std::move(part.section)).title;
  if (const std::string job = job_summary(study.settings); !job.empty()) title += ", " + job;
  if (study.named_by_user) title = fmt::format("{}: {}", study.name, title);
  for (Row& row : part.rows) {
    if (scenario.from_file) row.insert(row.begin(), {"study", study.name});
    whole.results.rows.push_back(std::move(row));
  }
  for (const std::string& skip : part.skips) detail::add_once(whole.skips, skip);
  for (const std::string& warning : part.warnings) detail::add_once(whole.warnings, warning);
}

}  // namespace

Answer answer(const Scenario& scenario, StudyOptions options, const Outputs& outputs) {
  outputs.check();
  const bool traces = !outputs.trace.empty();
  if (traces) check_traceable(scenario);
  options.link_loads = options.link_loads || outputs.need_figures();

  Answer whole{{.header = {{"cluster", fields_of(scenario.cluster())}}}};
  Page& page = whole.results.page.emplace(page_of(scenario));
  std::vector<TraceRequest> requests;
  Stages stages{options};
  std::size_t stages_left = scenario.studies.size() + (traces ? 1 : 0);
  for (const Study& study : scenario.studies) {
    if (options.stopped()) break;
    StudyAnswer part = kind_of(study).answer(study, stages.next_of(stages_left--));
    add_study(whole, scenario, study, part);
    if (traces) std::ranges::move(part.traces, std::back_inserter(requests));
  }
  const Trace trace = traces ? trace_of(requests, stages.next(1)) : Trace{};
  if (options.stopped()) {
    whole.results.header.push_back({"interrupted", true});
    page.introduction.emplace_back("Interrupted: these answers rest on the finished cases alone.");
    return whole;
  }
  whole.files = outputs.files_of(page);
  if (traces) whole.files.push_back({outputs.trace, to_chrome_trace(trace)});
  std::ranges::move(warnings_of(trace), std::back_inserter(whole.warnings));
  return whole;
}

}  // namespace tutti::scenarios
