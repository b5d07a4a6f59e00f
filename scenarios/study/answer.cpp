#include "scenarios/study/answer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/bisection/estimate.hpp"
#include "scenarios/prediction/answers.hpp"
#include "sim/topology/describe.hpp"

namespace tutti::scenarios {
namespace {

void add_once(std::vector<std::string>& list, std::string item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(std::move(item));
}

Row fields_of(const Cluster& cluster) {
  Row assumed;
  for (const auto& [key, value] : cluster.topology().assumed) assumed.push_back({key, value});
  return {{"hosts", cluster.hosts()},
          {"adapters", cluster.adapters()},
          {"switches", cluster.switches()},
          {"cables", cluster.cables()},
          {"assumed", assumed}};
}

/// All that one study gives.
struct Part {
  Section section;
  std::vector<Row> rows;
  std::vector<std::string> skips{};
};

Part answer(const CollectiveStudy& subject, const Study& study, const Runner& runner) {
  const std::vector<Grid> grids = predict_grids(subject, study.settings, runner);
  return {section_of(grids), rows_of(grids), skips_of(grids)};
}

Part answer(const BisectionStudy& subject, const Study& study, const Runner& runner) {
  const std::vector<BisectionEstimate> estimates =
      estimate_bisection(subject, study.settings, runner);
  Part part{section_of(estimates), rows_of(estimates)};
  for (const BisectionEstimate& estimate : estimates) {
    if (!estimate.skipped.empty()) add_once(part.skips, "Skipped: " + estimate.skipped + ".");
  }
  return part;
}

std::string title_of(const Study& study, std::string title) {
  if (const std::string job = job_summary(study.settings); !job.empty()) title += ", " + job;
  const std::string_view first_word = std::string_view{title}.substr(0, title.find_first_of(" ,"));
  const bool named =
      study.name.substr(0, study.name.find_last_not_of(" 0123456789") + 1) != first_word;
  return named ? fmt::format("{}: {}", study.name, title) : title;
}

}  // namespace

Page page_of(const Scenario& scenario) {
  Page page{.title = scenario.name};
  if (!scenario.description.empty()) page.introduction.push_back(scenario.description);
  std::vector<std::string> summaries;
  std::vector<std::string> assumed;
  for (const Study& study : scenario.studies) {
    for (const Setting& setting : study.settings) {
      const std::string summary = topology::summary(setting.cluster);
      if (std::ranges::find(summaries, summary) != summaries.end()) continue;
      summaries.push_back(summary);
      const bool varies = std::ranges::any_of(study.settings, [&](const Setting& other) {
        return topology::summary(other.cluster) != summary;
      });
      page.introduction.push_back(varies ? fmt::format("[{}] {}", setting.variant, summary)
                                         : summary);
    }
    for (const Setting& setting : study.settings) {
      const topology::Topology& topology = setting.cluster.topology();
      for (const auto& [key, value] : topology.assumed) add_once(assumed, key + "=" + value);
      for (const std::string& note : topology.notes) add_once(page.notes, note);
    }
  }
  if (!assumed.empty()) {
    page.notes.push_back("Assumed (--set KEY=VALUE changes one): " +
                         to_text(List(assumed.begin(), assumed.end())) + ".");
  }
  return page;
}

Answer answer(const Scenario& scenario, const Runner& runner, const Outputs& /*outputs*/) {
  Answer whole;
  Page page = page_of(scenario);
  for (const Study& study : scenario.studies) {
    if (runner.stopped()) break;
    Part part = std::visit([&](const auto& subject) { return answer(subject, study, runner); },
                           study.subject);
    part.section.title = title_of(study, part.section.title);
    page.sections.push_back(std::move(part.section));
    for (Row& row : part.rows) {
      if (scenario.from_file) row.insert(row.begin(), {"study", study.name});
      whole.results.rows.push_back(std::move(row));
    }
    std::ranges::move(part.skips, std::back_inserter(whole.skips));
  }
  whole.results.header = {{"cluster", fields_of(scenario.cluster)}};
  if (runner.stopped()) {
    whole.results.header.push_back({"interrupted", true});
    page.introduction.emplace_back("Interrupted: these answers rest on the finished cases alone.");
  }
  whole.results.text = to_text(page);
  return whole;
}

}  // namespace tutti::scenarios
