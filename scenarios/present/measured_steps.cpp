#include "scenarios/present/measured_steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "algorithms/base/text.hpp"
#include "scenarios/measure/validation/accuracy.hpp"
#include "scenarios/present/common/cluster.hpp"
#include "scenarios/present/common/skip.hpp"
#include "scenarios/present/html/charts.hpp"
#include "scenarios/present/workload/training.hpp"

namespace tutti::scenarios {
namespace {

using ComparedSteps = std::vector<ComparedStep>;

// Absolute errors, in ascending order.
std::vector<double> step_errors(const ComparedSteps& steps,
                                std::optional<double> (ComparedStep::*error_of)()
                                    const = &ComparedStep::error) {
  std::vector<double> errors;
  for (const ComparedStep& each : steps) {
    if (const std::optional<double> error = (each.*error_of)()) errors.push_back(std::abs(*error));
  }
  std::ranges::sort(errors);
  return errors;
}

Value fraction_or_null(std::optional<double> value) {
  return value ? Value{Fraction{*value}} : Value{};
}

Row compared_row(const ComparedStep& each) {
  const MeasuredStep& real = *each.measured;
  Row row{{"place", real.place}, {"gpus", real.gpus}};
  if (each.step) {
    const Training& layout = each.step->training;
    append(row, {{"layers", layout.layers},
                 {"hidden", layout.hidden},
                 {"sequence", layout.sequence},
                 {"batch", layout.batch}});
    append(row, layout_fields(layout));
    append(row, {{"fits", each.step->fits}, {"memory_bytes_per_gpu", each.step->memory_per_gpu}});
  }
  append(row, {{"seconds", value_or_null(each.predicted)},
               {"measured_seconds", value_or_null(real.seconds)},
               {"error", fraction_or_null(each.error())},
               {"measured_fits", real.fits}});
  if (real.memory) {
    append(row, {{"measured_memory_bytes", *real.memory},
                 {"memory_error", fraction_or_null(each.memory_error())}});
  }
  if (each.skip) row.push_back({"skipped", reason_of(*each.skip)});
  return row;
}

Table compared_table(const ComparedSteps& steps) {
  std::vector<Row> lines;
  for (const ComparedStep& each : steps) {
    if (!each.step) continue;
    const MeasuredStep& real = *each.measured;
    Row& line = lines.emplace_back(compared_row(each));
    append(line, {{"line", real.place.substr(real.place.rfind(':') + 1)},
                  {"memory", each.step->memory_per_gpu},
                  {"predicted", value_or_null(each.predicted)},
                  {"measured", real.seconds ? Value{*real.seconds}
                               : real.fits  ? "fits"
                                            : "oom"}});
  }
  return table_of(lines, {"line", "gpus", "layers", "tp", "pp", "microbatch", "memory", "fits",
                          "predicted", "measured", "error"});
}

Figure compared_figure(const ComparedSteps& steps) {
  Series dots{"a step", Series::Style::dots, nth_colour(0)};
  for (const ComparedStep& each : steps) {
    if (each.predicted && each.measured->seconds)
      dots.points.push_back({each.measured->seconds->value, each.predicted->value});
  }
  Series equal{"no error", Series::Style::reference, colours::reference};
  if (!dots.points.empty()) {
    const auto [least, most] = std::ranges::minmax(dots.points, {}, &Point::x);
    equal.points = {{least.x, least.x}, {most.x, most.x}};
  }
  return {"Predicted against measured time",
          line_chart(measured_axis, predicted_axis, {equal, dots})};
}

void add_times(const ComparedSteps& steps, Section& section, Row& summary) {
  const std::vector<double> errors = step_errors(steps);
  append(summary, error_fields(errors));
  if (errors.empty()) return;
  section.findings.push_back(fmt::format("Over {}, the median error is {} and the worst {}.",
                                         detail::counted(errors.size(), "timed step"),
                                         to_text(Fraction{median_of(errors)}),
                                         to_text(Fraction{errors.back()})));
}

void add_memory(const ComparedSteps& steps, Section& section, Row& summary) {
  std::size_t judged = 0;
  std::size_t right = 0;
  std::size_t too_hopeful = 0;
  for (const ComparedStep& each : steps) {
    if (!each.step) continue;
    ++judged;
    right += each.step->fits == each.measured->fits ? 1 : 0;
    too_hopeful += each.step->fits && !each.measured->fits ? 1 : 0;
  }
  append(summary, {{"fits_cases", judged}, {"fits_right", right}});
  std::string text =
      fmt::format("The prediction of whether a run fits in memory is right for {} of {}.", right,
                  detail::counted(judged, "run"));
  if (right < judged) {
    text += fmt::format(
        " Of the others, {} ran out of memory unexpectedly, and {} fitted unexpectedly.",
        too_hopeful, judged - right - too_hopeful);
  }
  const std::vector<double> peaks = step_errors(steps, &ComparedStep::memory_error);
  if (!peaks.empty()) {
    summary.push_back({"median_memory_error", Fraction{median_of(peaks)}});
    text +=
        fmt::format(" The median error of peak memory is {}.", to_text(Fraction{median_of(peaks)}));
  }
  section.findings.push_back(text);
}

List add_contests(const ComparedSteps& steps, Section& section) {
  List winners;
  double worst = 0;
  std::size_t failed = 0;
  for (const LayoutContest& contest : contests_among(steps)) {
    winners.emplace_back(Row{{"layouts", contest.layouts},
                             {"predicted_winner", contest.picked->measured->place},
                             {"measured_winner", contest.fastest->measured->place},
                             {"loss", fraction_or_null(contest.loss())}});
    worst = std::max(worst, contest.loss().value_or(0));
    failed += contest.loss() ? 0 : 1;
  }
  if (winners.empty()) return winners;
  std::string text = fmt::format("In {} of layouts, the predicted winner",
                                 detail::counted(winners.size(), "sweep"));
  if (failed > 0) text += fmt::format(" ran out of memory in {}", failed);
  if (failed < winners.size()) {
    text += fmt::format("{} was measured to take at most {} longer than the fastest",
                        failed > 0 ? ", and otherwise" : "", to_text(Fraction{worst}));
  }
  section.findings.push_back(text + ".");
  return winners;
}

}  // namespace

std::vector<std::string> notes_on(const ComparedSteps& steps, std::vector<std::string> notes) {
  for (const ComparedStep& each : steps) {
    if (each.skip)
      notes.push_back(fmt::format("Skipped {}: {}.", each.measured->place, reason_of(*each.skip)));
  }
  return notes;
}

Results results_of(const ComparedSteps& steps, std::vector<std::string> notes) {
  Results results;
  for (const ComparedStep& each : steps) {
    if (each.predicted || each.skip) results.rows.push_back(compared_row(each));
  }
  Section section{.title = "Predicted against measured training steps",
                  .answer = compared_table(steps),
                  .figures = {compared_figure(steps)}};
  Row summary;
  add_times(steps, section, summary);
  add_memory(steps, section, summary);
  const List winners = add_contests(steps, section);
  const Cluster& cluster = steps.front().job.cluster();
  results.header = {{"cluster", fields_of(cluster)}, {"summary", summary}, {"winners", winners}};
  results.page = Page{"", {detail::joined(summary_of(cluster))}, {section}, std::move(notes)};
  return results;
}

CalibrationAnswer answer_of(const ComputeFit& fit, const yaml::Node& base,
                            std::vector<std::string> notes) {
  Results results;
  for (std::size_t i = 0; i < fit.after.size(); ++i) {
    results.rows.push_back(compared_row(fit.after[i]));
    results.rows.back().push_back({"unfitted_error", fraction_or_null(fit.before[i].error())});
  }
  Page page{.title = "", .notes = std::move(notes)};
  page.sections.push_back(
      {.title = "Calibration to " + detail::counted(fit.after.size(), "measured training step"),
       .answer = compare_errors(step_errors(fit.before), step_errors(fit.after), results),
       .findings = {"These are the errors of an analytic model on the steps that were fitted. A "
                    "better test is 'tutti validate', which simulates other steps."}});
  return answer_with_values(base, fit.values, std::move(page), std::move(results));
}

}  // namespace tutti::scenarios
