#include "scenarios/present/scenario.hpp"

#include <fmt/core.h>

#include "algorithms/base/text.hpp"
#include "scenarios/present/bisection/bisection.hpp"
#include "scenarios/present/common/cluster.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/prediction/caveats.hpp"
#include "scenarios/present/prediction/prediction.hpp"
#include "scenarios/present/workload/workload.hpp"

namespace tutti::scenarios {
namespace {

std::string study_title(const Study& study, std::string subject) {
  if (const std::string job = job_summary(study.settings); !job.empty()) subject += ", " + job;
  return study.named_by_user ? fmt::format("{}: {}", study.name, subject) : subject;
}

}  // namespace

ScenarioAnswer answer_of(const Scenario& scenario, const std::vector<StudyResult>& results,
                         const StudyOptions& options) {
  ScenarioAnswer answer{{.header = {{"cluster", fields_of(scenario.cluster())}}}, {}};
  Page& page = answer.results.page.emplace(page_of(scenario));
  for (const StudyResult& result : results) {
    const auto add = [&](const auto& cases) {
      Section& section = page.sections.emplace_back(section_of(cases));
      section.title = study_title(*result.study, section.title);
      if (options.link_loads) section.figures = figures_of(cases);
      for (Row& row : rows_of(cases)) {
        if (scenario.from_file) row.insert(row.begin(), {"study", result.study->name});
        answer.results.rows.push_back(std::move(row));
      }
      for (const std::string& skip : skips_of(cases)) detail::add_once(answer.skips, skip);
    };
    std::visit(add, result.results);
    if (const auto* grids = std::get_if<Grids>(&result.results)) {
      for (const std::string& warning : warnings_of(*grids))
        detail::add_once(answer.warnings, warning);
    }
  }
  if (options.stopped()) {
    answer.results.header.push_back({"interrupted", true});
    page.introduction.emplace_back("Interrupted: these answers rest on the finished cases alone.");
  }
  return answer;
}

Results results_of(const std::vector<ShippedScenario>& shipped) {
  Results results;
  for (const auto& [name, question] : shipped)
    results.rows.push_back({{"scenario", name}, {"name", question}});
  results.text = to_text(Table{{}, table_of(results.rows, {"scenario", "name"}).lines});
  return results;
}

}  // namespace tutti::scenarios
