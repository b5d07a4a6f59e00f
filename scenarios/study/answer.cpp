#include "scenarios/study/answer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/support/files.hpp"
#include "scenarios/bisection/estimate.hpp"
#include "scenarios/output/words.hpp"
#include "scenarios/prediction/answers.hpp"
#include "scenarios/prediction/trace.hpp"
#include "scenarios/report/html.hpp"
#include "sim/topology/describe.hpp"

namespace tutti::scenarios {
namespace {

// A comma without a space after it is inside a number.
std::vector<std::string_view> clauses_of(std::string_view text) {
  std::vector<std::string_view> clauses;
  for (std::size_t end = 0; (end = text.find(", ")) != std::string_view::npos;
       text.remove_prefix(end + 2)) {
    clauses.push_back(text.substr(0, end));
  }
  clauses.push_back(text);
  return clauses;
}

// The first cluster in full, and of a few others what is different.
std::vector<std::string> cluster_lines(const std::vector<Setting>& settings) {
  constexpr std::size_t most_lines = 8;
  const std::string first = topology::summary(settings.front().cluster);
  const std::vector<std::string_view> known = clauses_of(first);
  std::vector<std::string> lines{first};
  for (const Setting& setting : settings) {
    const std::string summary = topology::summary(setting.cluster);
    List news;
    for (const std::string_view part : clauses_of(summary)) {
      if (std::ranges::find(known, part) == known.end()) news.emplace_back(part);
    }
    if (!news.empty()) add_once(lines, fmt::format("[{}] {}", setting.variant, to_text(news)));
  }
  if (lines.size() > 1) lines.front() = fmt::format("[{}] {}", settings.front().variant, first);
  if (lines.size() > most_lines) lines.resize(1);
  return lines;
}

std::string title_of(const Study& study, std::string title) {
  if (const std::string job = job_summary(study.settings); !job.empty()) title += ", " + job;
  const std::string_view first_word = std::string_view{title}.substr(0, title.find_first_of(" ,"));
  const bool named =
      study.name.substr(0, study.name.find_last_not_of(" 0123456789") + 1) != first_word;
  return named ? fmt::format("{}: {}", study.name, title) : title;
}

// Gathers what the studies give.
class Answerer {
 public:
  Answerer(const Scenario& scenario, const Runner& runner, const Outputs& outputs)
      : scenario_(scenario), runner_(runner), outputs_(outputs), page_(page_of(scenario)) {}

  void add(const Study& study, const CollectiveStudy& subject) {
    const std::vector<Grid> grids = predict_grids(subject, study.settings, runner_, draws());
    add_results(study, grids);
    for (const std::string& skip : skips_of(grids)) add_once(answer_.skips, skip);
    if (!outputs_.trace.empty()) trace_.add(study.name, grids, runner_);
  }

  void add(const Study& study, const BisectionStudy& subject) {
    const std::vector<BisectionEstimate> estimates =
        estimate_bisection(subject, study.settings, runner_);
    add_results(study, estimates);
    for (const BisectionEstimate& estimate : estimates) {
      if (!estimate.skipped.empty()) add_once(answer_.skips, "Skipped: " + estimate.skipped + ".");
    }
  }

  Answer finish() {
    answer_.results.header = {{"cluster", fields_of(scenario_.cluster)}};
    if (runner_.stopped()) {
      answer_.results.header.push_back({"interrupted", true});
      page_.introduction.emplace_back(
          "Interrupted: these answers rest on the finished cases alone.");
    } else {
      if (draws()) answer_.files.push_back({outputs_.report, to_html(page_)});
      if (!outputs_.trace.empty()) answer_.files.push_back({outputs_.trace, trace_.to_json()});
    }
    if (!trace_.left_out().empty()) {
      answer_.warnings.push_back(
          fmt::format("a trace holds at most {} messages, so it lacks {}, such as '{}'; choose "
                      "fewer algorithms or ranks",
                      to_text(Trace::most_messages), counted(trace_.left_out().size(), "case"),
                      trace_.left_out().front()));
    }
    answer_.results.text = to_text(page_);
    return std::move(answer_);
  }

 private:
  bool draws() const { return !outputs_.report.empty(); }

  template <class Results>
  void add_results(const Study& study, const Results& results) {
    Section& section = page_.sections.emplace_back(section_of(results));
    section.title = title_of(study, section.title);
    if (draws()) section.figures = figures_of(results);
    for (Row& row : rows_of(results)) {
      if (scenario_.from_file) row.insert(row.begin(), {"study", study.name});
      answer_.results.rows.push_back(std::move(row));
    }
  }

  const Scenario& scenario_;
  const Runner& runner_;
  const Outputs& outputs_;
  Page page_;
  Trace trace_;
  Answer answer_;
};

void check_outputs(const Scenario& scenario, const Outputs& outputs) {
  if (!outputs.report.empty()) detail::check_writable(outputs.report);
  if (outputs.trace.empty()) return;
  detail::check_writable(outputs.trace);
  if (outputs.trace == outputs.report) throw InputError("--report and --trace name the same file");
  const auto is_collective = [](const Study& study) {
    return std::holds_alternative<CollectiveStudy>(study.subject);
  };
  if (std::ranges::none_of(scenario.studies, is_collective)) {
    throw InputError("--trace: only collectives have a timeline, and no study predicts one");
  }
}

}  // namespace

Row fields_of(const Cluster& cluster) {
  Row assumed;
  for (const auto& [key, value] : cluster.topology().assumed) assumed.push_back({key, value});
  return {{"hosts", cluster.hosts()},
          {"adapters", cluster.adapters()},
          {"switches", cluster.switches()},
          {"cables", cluster.cables()},
          {"assumed", assumed}};
}

Page page_of(const Scenario& scenario) {
  Page page{.title = scenario.name};
  if (!scenario.description.empty()) page.introduction.push_back(scenario.description);
  std::vector<std::string> assumed;
  for (const Study& study : scenario.studies) {
    for (const std::string& line : cluster_lines(study.settings)) add_once(page.introduction, line);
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

Answer answer(const Scenario& scenario, const Runner& runner, const Outputs& outputs) {
  check_outputs(scenario, outputs);
  Answerer answerer{scenario, runner, outputs};
  for (const Study& study : scenario.studies) {
    if (runner.stopped()) break;
    std::visit([&](const auto& subject) { answerer.add(study, subject); }, study.subject);
  }
  return answerer.finish();
}

void Answer::write_files() const {
  for (const auto& [path, content] : files) detail::write_file(path, content);
}

}  // namespace tutti::scenarios
