#include "scenarios/present/validation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "algorithms/base/text.hpp"
#include "scenarios/measure/validation/accuracy.hpp"
#include "scenarios/present/bisection/bisection.hpp"
#include "scenarios/present/common/cluster.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/present/html/charts.hpp"
#include "scenarios/present/prediction/prediction.hpp"

namespace tutti::scenarios {
namespace {

std::string signed_percent(double fraction) { return fmt::format("{:+.1f}%", 100 * fraction); }

std::string case_text(const CaseKey& key) {
  return key.collective ? fmt::format("{} {} of {} on {}", name_of(*key.collective), key.algorithm,
                                      to_string(key.size), detail::counted(key.ranks, "rank"))
                        : fmt::format("{} bisection of {} in {} on {}", to_string(key.pattern),
                                      to_string(key.size), detail::counted(key.rounds, "round"),
                                      detail::counted(key.ranks, "rank"));
}

// The algorithm, or the pattern and the method.
std::string subject_of(const Comparison& comparison) {
  const auto* bisection = std::get_if<const PredictedBisection*>(&comparison.prediction);
  if (bisection == nullptr) return comparison.key.algorithm;
  return fmt::format("{}, {}", to_string(comparison.key.pattern), name_of((*bisection)->method));
}

std::string comparison_text(const Comparison& comparison) {
  return fmt::format("{} {} at {} on {}, {}", comparison.study->name, subject_of(comparison),
                     to_string(comparison.key.size), detail::counted(comparison.key.ranks, "rank"),
                     comparison.setting->label);
}

std::vector<std::string> accuracy_findings(const ErrorSummary& accuracy) {
  std::vector<std::string> findings{
      fmt::format("Over {} the mean error is {:.1f}% (signed mean {}; a negative error means that "
                  "the prediction is too fast).",
                  detail::counted(accuracy.counted, "case"), 100 * accuracy.mean_error,
                  signed_percent(accuracy.bias)),
      fmt::format("The median is {:.1f}%, and the worst {}: {}.", 100 * accuracy.median_error,
                  signed_percent(accuracy.worst->error()), comparison_text(*accuracy.worst))};
  if (accuracy.contests.empty()) return findings;
  findings.push_back(fmt::format("The predicted winner won {} of {}", accuracy.won,
                                 detail::counted(accuracy.contests.size(), "contest")));
  findings.back() +=
      accuracy.won == accuracy.contests.size()
          ? "."
          : fmt::format(", and was at most {:.1f}% slower than the winner in the others.",
                        100 * accuracy.worst_loss);
  return findings;
}

Table band_table(const std::vector<SizeBand>& bands) {
  Table table{{"sizes", "cases", "median error", "with signs", "worst"}};
  for (const SizeBand& band : bands) {
    table.lines.push_back(
        {band.up_to ? "up to " + to_string(*band.up_to) : "above " + to_string(band.above),
         std::to_string(band.cases), fmt::format("{:.1f}%", 100 * band.median_error),
         signed_percent(band.signed_median), signed_percent(band.worst_error)});
  }
  return table;
}

Row band_row(const SizeBand& band) {
  return {{"above_bytes", band.above},
          {"up_to_bytes", value_or_null(band.up_to)},
          {"cases", band.cases},
          {"median_error", Fraction{band.median_error}},
          {"signed_median_error", Fraction{band.signed_median}},
          {"worst_error", Fraction{std::abs(band.worst_error)}}};
}

std::vector<Figure> accuracy_figures(const std::vector<Comparison>& cases) {
  std::vector<Series> times;
  std::vector<Series> ratios;
  Series equal_times{"exact", Series::Style::reference};
  Series equal_ratios = equal_times;
  for (const Comparison& comparison : cases) {
    if (times.empty() || times.back().name != comparison.study->name) {
      times.push_back({comparison.study->name, Series::Style::dots, nth_colour(times.size())});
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
  return {{"Predicted against measured time", line_chart(measured_axis, predicted_axis, times)},
          {"Predicted over measured time, by size",
           line_chart(size_axis, {Axis::ratio, "predicted / measured"}, ratios)}};
}

// The cases are those of one study.
Section study_section(std::span<const Comparison> cases) {
  const Study& study = *cases.front().study;
  const ErrorSummary accuracy = summarise_errors(cases);
  const std::string job = job_summary(study.settings);
  Section section{.title = job.empty() ? study.name : study.name + ", " + job};
  const bool is_bisection = study.subject.type() == typeid(BisectionStudy);
  Table times{{"setting", "size", is_bisection ? "pattern" : "algorithm", "predicted", "measured",
               "error"}};
  for (const Comparison& comparison : cases) {
    times.lines.push_back({comparison.setting->label, to_string(comparison.key.size),
                           subject_of(comparison), to_string(comparison.predicted),
                           to_string(comparison.measured), signed_percent(comparison.error()),
                           comparison.counted ? "" : "not counted"});
  }
  section.findings.push_back(fmt::format("The mean error is {:.1f}%, and the worst {}.",
                                         100 * accuracy.mean_error,
                                         signed_percent(accuracy.worst->error())));
  section.exhibits.push_back({is_bisection ? "Mean time of a flow" : "Time of a call", times});

  Table winners{{"setting", "size", "predicted", "measured", "behind by"}};
  for (const Contest& contest : accuracy.contests) {
    const Comparison& winner = *contest.predicted_winner;
    winners.lines.push_back({winner.setting->label, to_string(winner.key.size),
                             winner.key.algorithm, contest.measured_winner->key.algorithm,
                             fmt::format("{:.1f}%", 100 * contest.loss())});
  }
  if (!winners.lines.empty()) section.exhibits.push_back({"Winners", winners});
  return section;
}

Row comparison_row(const Comparison& comparison) {
  Row row{{"study", comparison.study->name}};
  const CaseKey& key = comparison.key;
  if (const auto* cell = std::get_if<GridCell>(&comparison.prediction)) {
    append(row, row_of(*cell->grid, *cell->at, *cell->algorithm));
    row.push_back({"type", name_of(key.type)});
    if (reduces(*key.collective)) row.push_back({"op", name_of(key.op)});
    if (has_root(*key.collective)) row.push_back({"root", key.root});
  } else {
    append(row, row_of(*std::get<const PredictedBisection*>(comparison.prediction)));
    append(row, {{"reps", key.reps}, {"seconds", comparison.predicted}});
  }
  append(row, {{"measured_seconds", comparison.measured}, {"error", Fraction{comparison.error()}}});
  if (!key.collective)
    row.push_back({"measured_ebb", Bytes{key.size.value * key.reps} / comparison.measured});
  append(row, {{"counted", comparison.counted},
               {"ranks_per_host", comparison.setting->ranks_per_host()}});
  return row;
}

Row contest_row(const Contest& contest) {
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

std::vector<std::string> notes_of(const Caveats& caveats) {
  std::vector<std::string> notes = caveats.of_files;
  const auto note = [&](std::size_t count, const std::string& text) {
    if (count > 0) notes.push_back(fmt::format("{} {}.", detail::counted(count, "case"), text));
  };
  note(caveats.unpredicted, "had no prediction; 'tutti run' or 'tutti predict' says why");
  if (!caveats.unmeasured.empty())
    note(caveats.unmeasured.size(),
         "had no measurement, such as " + case_text(caveats.unmeasured.front()));
  note(caveats.other_choices,
       "of auto ran another algorithm than predicted and cannot be compared; give the job the "
       "cluster's locations (tutti launch --cluster) and the same tuning file");
  note(caveats.overlapping,
       "had calls timed back to back, which overlap and so look faster than a single call. They "
       "count only if no other case does; measure with 'tutti bench --separate'");
  if (!caveats.unused.empty()) {
    notes.push_back(fmt::format("{} went unused, such as {}.",
                                detail::counted(caveats.unused.size(), "measurement"),
                                case_text(caveats.unused.front())));
  }
  if (caveats.competition) {
    notes.push_back(
        fmt::format("Other programs took {} of the processors, so the emulated network may have "
                    "been slower than described. Measure again on an idle machine.",
                    percent(*caveats.competition)));
  }
  return notes;
}

Results results_of(const Scenario& scenario, const Validation& validation) {
  const ErrorSummary accuracy = summarise_errors(validation.cases);
  Page page = page_of(scenario);
  page.sections.push_back({.title = "Prediction against measurement",
                           .findings = accuracy_findings(accuracy),
                           .notes = notes_of(validation.caveats),
                           .figures = accuracy_figures(validation.cases)});
  if (accuracy.bands.size() > 1)
    page.sections.back().exhibits.push_back({"Errors by size", band_table(accuracy.bands)});
  for (const Study& study : scenario.studies) {
    const auto own = std::ranges::equal_range(validation.cases, &study, {}, &Comparison::study);
    if (!own.empty()) page.sections.push_back(study_section(own));
  }

  List winners;
  for (const Contest& contest : accuracy.contests) winners.emplace_back(contest_row(contest));
  List bands;
  for (const SizeBand& band : accuracy.bands) bands.emplace_back(band_row(band));
  Results results{
      .header = {{"cluster", fields_of(scenario.cluster())},
                 {"summary", Row{{"cases", validation.cases.size()},
                                 {"mean_error", Fraction{accuracy.mean_error}},
                                 {"worst_error", Fraction{std::abs(accuracy.worst->error())}},
                                 {"contests", accuracy.contests.size()},
                                 {"contests_won", accuracy.won},
                                 {"worst_loss", Fraction{accuracy.worst_loss}},
                                 {"median_error", Fraction{accuracy.median_error}},
                                 {"counted", accuracy.counted}}},
                 {"winners", winners},
                 {"bands", bands}},
      .page = std::move(page)};
  for (const Comparison& comparison : validation.cases)
    results.rows.push_back(comparison_row(comparison));
  return results;
}

}  // namespace tutti::scenarios
