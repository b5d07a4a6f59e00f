#include "scenarios/answer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "algorithms/base/text.hpp"
#include "scenarios/kinds/study_kind.hpp"
#include "scenarios/present/common/audit.hpp"
#include "scenarios/present/common/cluster.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/design/design.hpp"
#include "scenarios/present/trace.hpp"
#include "scenarios/studies/runner.hpp"

namespace tutti::scenarios {
namespace {

void check_traceable(const Scenario& scenario) {
  if (std::ranges::any_of(scenario.studies,
                          [](const Study& study) { return kind_of(study).has_timeline; }))
    return;
  throw InputError(
      "--trace: only collectives and workloads have a timeline, and this scenario has neither");
}

void add_draws(const Study& study, StudyAnswer& answer, StudyOptions options) {
  const bool with_figures = std::exchange(options.link_loads, false);
  add_distributions(study, answer.timings,
                    kind_of(study).time(study, study.further_draws, options));
  for (std::size_t i = 0; i < answer.timings.size(); ++i)
    append(answer.rows[i], fields_of(*answer.timings[i].distribution));
  present_draws(answer.section, answer.timings, with_figures);
}

StudyAnswer answer_study(const Study& study, const StudyOptions& options) {
  if (study.settings.empty()) return {{.title = study.name}, {}, {}};
  Stages stages{options};
  const auto first = static_cast<double>(study.settings.size());
  StudyAnswer answer = kind_of(study).answer(
      study, stages.next(first / (first + static_cast<double>(study.further_draws.size()))));
  if (study.draws > 0) add_draws(study, answer, stages.next(1));
  if (const std::string note = faults_note(study.settings); !note.empty()) {
    answer.section.notes.push_back(note);
    answer.skips.push_back(note);
  }
  return answer;
}

std::string skip_of(const UnplacedVariant& unplaced, std::size_t draws) {
  const std::string& name = unplaced.variant.name;
  return fmt::format("Skipped {}: {}{}.", name.empty() ? unplaced.cut_apart + " placement" : name,
                     draws > 0 && !unplaced.cut_apart.empty()
                         ? "the job is disconnected in every draw. In the first, "
                         : "",
                     unplaced.why.reason);
}

// A sweep asks what its variants change, and any other study which algorithm is the fastest.
std::string main_finding(const Study& study, const Section& section) {
  if (section.findings.empty()) return section.headline;
  const bool is_sweep = !study.settings.front().variant.name.empty();
  return is_sweep || study.draws > 0 || section.headline.empty() ? section.findings.front()
                                                                 : section.headline;
}

void add_study(Answer& whole, const Scenario& scenario, const Study& study, StudyAnswer& part) {
  for (const UnplacedVariant& unplaced : study.unplaced) {
    part.rows.push_back(fields_of(unplaced, study.draws));
    part.skips.push_back(skip_of(unplaced, study.draws));
    part.section.notes.push_back(part.skips.back());
  }
  if (const std::string finding = main_finding(study, part.section);
      scenario.studies.size() > 1 && !finding.empty())
    whole.results.page->summary.push_back(fmt::format("{}: {}", study.name, finding));
  std::string& title = whole.results.page->sections.emplace_back(std::move(part.section)).title;
  if (const std::string job = job_summary(study.settings); !job.empty()) title += ", " + job;
  if (study.draws > 0) title += ", " + detail::counted(study.draws, "draw");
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
  const bool writes = !is_helper(options.distributed);
  if (writes) outputs.check();
  const bool traces = !outputs.trace.empty();
  if (traces) check_traceable(scenario);
  options.link_loads = options.link_loads || outputs.need_figures();

  Answer whole{{.header = {{"cluster", fields_of(scenario.cluster())}}}};
  Page& page = whole.results.page.emplace(page_of(scenario));
  page.shows_details = outputs.details;
  std::vector<std::vector<Timing>> best_by_study;
  std::vector<TraceRequest> requests;
  Stages stages{options};
  std::size_t stages_left = scenario.studies.size() + (traces ? 1 : 0);
  for (const Study& study : scenario.studies) {
    if (options.stopped()) break;
    StudyAnswer part = answer_study(study, stages.next_of(stages_left--));
    present_costs(part.section, best_by_study.emplace_back(best_of_each_setting(part.timings)),
                  options.link_loads);
    add_study(whole, scenario, study, part);
    if (traces) std::ranges::move(part.traces, std::back_inserter(requests));
  }
  if (const auto overall = overall_choice(best_by_study)) {
    page.sections.push_back(*overall);
    page.summary.clear();  // that section is the summary
  }
  const Trace trace = traces ? trace_of(requests, stages.next(1)) : Trace{};
  if (options.stopped()) {
    whole.results.header.push_back({"interrupted", true});
    page.introduction.emplace_back(
        "Interrupted: these results cover only the cases that had finished.");
    return whole;
  }
  if (!writes) return whole;
  whole.files = outputs.files_of(page);
  if (traces) whole.files.push_back({outputs.trace, to_chrome_trace(trace)});
  std::ranges::move(warnings_of(trace), std::back_inserter(whole.warnings));
  return whole;
}

}  // namespace tutti::scenarios
