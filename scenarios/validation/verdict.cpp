#include "scenarios/validation/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "scenarios/output/words.hpp"
#include "scenarios/report/charts.hpp"
#include "scenarios/study/answer.hpp"

namespace tutti::scenarios {
namespace {

std::string signed_percent(double fraction) { return fmt::format("{:+.1f}%", 100 * fraction); }

std::string describe(const Comparison& comparison) {
  return fmt::format("{} {} at {}, {}", comparison.study->name, comparison.key.algorithm,
                     to_string(comparison.key.size), comparison.setting->label);
}

// It points to the cases, of which there is at least one.
struct Summary {
  explicit Summary(std::span<const Comparison> cases) : contests(contests_of(cases)) {
    const auto size_of_error = [](const Comparison& comparison) {
      return std::abs(comparison.error());
    };
    for (const Comparison& comparison : cases) {
      mean_error += size_of_error(comparison) / static_cast<double>(cases.size());
      bias += comparison.error() / static_cast<double>(cases.size());
    }
    worst = &*std::ranges::max_element(cases, {}, size_of_error);
    for (const Contest& contest : contests) {
      if (contest.loss() == 0) ++won;
      worst_loss = std::max(worst_loss, contest.loss());
    }
  }

  std::vector<Contest> contests;
  double mean_error = 0;
  double bias = 0;
  const Comparison* worst = nullptr;
  std::size_t won = 0;
  double worst_loss = 0;
};

std::vector<std::string> findings_of(const Summary& summary, std::size_t cases) {
  std::vector<std::string> findings{
      fmt::format("Over {} the mean error is {:.1f}% (with signs, {}; below 0, the prediction is "
                  "too fast).",
                  counted(cases, "case"), 100 * summary.mean_error, signed_percent(summary.bias)),
      fmt::format("The worst is {}: {}.", signed_percent(summary.worst->error()),
                  describe(*summary.worst))};
  if (summary.contests.empty()) return findings;
  findings.push_back(fmt::format("The predicted winner won {} of {}", summary.won,
                                 counted(summary.contests.size(), "contest")));
  findings.back() += summary.won == summary.contests.size()
                         ? "."
                         : fmt::format(", and was at most {:.1f}% behind in the others.",
                                       100 * summary.worst_loss);
  return findings;
}

std::vector<Figure> figures_of(const std::vector<Comparison>& cases) {
  std::vector<Series> times;
  std::vector<Series> ratios;
  Series equal_times{"exact", 0, Series::Style::reference};
  Series equal_ratios = equal_times;
  for (const Comparison& comparison : cases) {
    if (times.empty() || times.back().name != comparison.study->name) {
      times.push_back({comparison.study->name, times.size(), Series::Style::dots});
      ratios.push_back(times.back());
    }
    const auto size = static_cast<double>(comparison.key.size.value);
    times.back().points.push_back({comparison.measured.value, comparison.predicted.value});
    ratios.back().points.push_back({size, comparison.predicted / comparison.measured});
    equal_times.points.push_back({comparison.measured.value, comparison.measured.value});
    equal_ratios.points.push_back({size, 1});
  }
  std::ranges::sort(equal_times.points, {}, &Point::x);
  std::ranges::sort(equal_ratios.points, {}, &Point::x);
  times.push_back(equal_times);
  ratios.push_back(equal_ratios);
  return {{"Predicted time (up) against measured time (across)",
           line_chart(Axis::seconds, Axis::seconds, times)},
          {"Predicted over measured time, by size", line_chart(Axis::bytes, Axis::ratio, ratios)}};
}

// The cases are those of one study.
Section section_of(std::span<const Comparison> cases) {
  const Study& study = *cases.front().study;
  const Summary summary{cases};
  const std::string job = job_summary(study.settings);
  Section section{.title = job.empty() ? study.name : study.name + ", " + job};
  const bool is_bisection = std::holds_alternative<BisectionStudy>(study.subject);
  Table times{{"setting", "size", is_bisection ? "pattern" : "algorithm", "predicted", "measured",
               "error"}};
  for (const Comparison& comparison : cases) {
    const Value* method = find_field(comparison.row, "method");
    times.lines.push_back(
        {comparison.setting->label, to_string(comparison.key.size),
         comparison.key.algorithm + (method != nullptr ? ", " + to_text(*method) : ""),
         to_string(comparison.predicted), to_string(comparison.measured),
         signed_percent(comparison.error())});
  }
  section.findings.push_back(fmt::format("The mean error is {:.1f}%, and the worst {}.",
                                         100 * summary.mean_error,
                                         signed_percent(summary.worst->error())));
  section.exhibits.push_back({is_bisection ? "Mean time of a flow" : "Time of a call", times});

  Table winners{{"setting", "size", "predicted", "measured", "behind by"}};
  for (const Contest& contest : summary.contests) {
    const Comparison& winner = *contest.predicted_winner;
    winners.lines.push_back({winner.setting->label, to_string(winner.key.size),
                             winner.key.algorithm, contest.measured_winner->key.algorithm,
                             fmt::format("{:.1f}%", 100 * contest.loss())});
  }
  if (!winners.lines.empty()) section.exhibits.push_back({"Winners", winners});
  return section;
}

Row row_of(const Comparison& comparison) {
  Row row{{"study", comparison.study->name}};
  append(row, comparison.row);
  append(row, {{"measured_seconds", comparison.measured}, {"error", Fraction{comparison.error()}}});
  if (!comparison.key.collective) {
    row.push_back({"measured_ebb",
                   Bytes{comparison.key.size.value * comparison.key.reps} / comparison.measured});
  }
  return row;
}

Row row_of(const Contest& contest) {
  const Comparison& winner = *contest.predicted_winner;
  Row row{{"study", winner.study->name}};
  append(row, fields_of(*winner.setting));
  append(row, {{"bytes", winner.key.size},
               {"predicted_winner", winner.key.algorithm},
               {"measured_winner", contest.measured_winner->key.algorithm},
               {"loss", Fraction{contest.loss()}}});
  return row;
}

}  // namespace

Verdict verdict_of(const Scenario& scenario, const Validation& validation) {
  const Summary summary{validation.cases};
  Page page = page_of(scenario);
  page.sections.push_back({.title = "Prediction against measurement",
                           .findings = findings_of(summary, validation.cases.size()),
                           .figures = figures_of(validation.cases)});
  std::ranges::copy(validation.notes, std::back_inserter(page.sections.back().findings));
  for (const Study& study : scenario.studies) {
    const auto own = std::ranges::equal_range(validation.cases, &study, {}, &Comparison::study);
    if (!own.empty()) page.sections.push_back(section_of(own));
  }

  List winners;
  for (const Contest& contest : summary.contests) winners.emplace_back(row_of(contest));
  Results results{
      .text = to_text(page),
      .header = {{"cluster", fields_of(scenario.cluster)},
                 {"summary", Row{{"cases", validation.cases.size()},
                                 {"mean_error", Fraction{summary.mean_error}},
                                 {"worst_error", Fraction{std::abs(summary.worst->error())}},
                                 {"contests", summary.contests.size()},
                                 {"contests_won", summary.won},
                                 {"worst_loss", Fraction{summary.worst_loss}}}},
                 {"winners", winners}}};
  for (const Comparison& comparison : validation.cases) results.rows.push_back(row_of(comparison));
  return {page, results};
}

}  // namespace tutti::scenarios
