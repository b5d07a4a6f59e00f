#include <fmt/core.h>

#include "algorithms/base/text.hpp"
#include "scenarios/measure/validation/accuracy.hpp"
#include "scenarios/present/calibration/calibration.hpp"

namespace tutti::scenarios {

CalibrationAnswer answer_of(const FileCalibration& calibration, const yaml::Node& base,
                            std::vector<std::string> notes) {
  Results results;
  std::vector<Comparison> before;
  std::vector<Comparison> after;
  for (const Comparison* comparison : calibration.cases) {
    before.push_back(*comparison);
    Comparison& fitted = after.emplace_back(*comparison);
    fitted.predicted = calibration.fit.predicted[after.size() - 1];
    const CaseKey& key = comparison->key;
    results.rows.push_back({{"collective", name_of(key.collective.value_or(Collective::barrier))},
                            {"algorithm", key.algorithm},
                            {"ranks", key.ranks},
                            {"bytes", key.size},
                            {"measured_seconds", comparison->measured},
                            {"seconds", fitted.predicted},
                            {"error", Fraction{fitted.error()}},
                            {"unfitted_error", Fraction{comparison->error()}}});
  }
  const auto errors_of = [](const std::vector<Comparison>& cases) {
    const ErrorSummary accuracy = summarise_errors(cases);
    return Row{{"cases", cases.size()},
               {"median_error", Fraction{accuracy.median_error}},
               {"mean_error", Fraction{accuracy.mean_error}},
               {"worst_error", Fraction{std::abs(accuracy.worst->error())}}};
  };
  results.header = {{"summary", errors_of(after)}, {"unfitted", errors_of(before)}};
  std::vector<Row> errors{errors_of(before), errors_of(after)};
  errors[0].push_back({"cluster", "as given"});
  errors[1].push_back({"cluster", "fitted"});

  yaml::Node keys = base;
  if (calibration.stripe > 1) set_key(keys, "host.stripe", std::to_string(calibration.stripe));
  if (calibration.too_fast > 0) {
    notes.push_back(
        fmt::format("{} took less time than the cables allow. Correct the cluster's bandwidth or "
                    "host.adapters, and calibrate again.",
                    detail::counted(calibration.too_fast, "case")));
  }
  Page page{.title = "", .notes = std::move(notes)};
  page.sections.push_back(
      {.title = "Calibration to " + detail::counted(after.size(), "measured case"),
       .answer = table_of(errors, {"cluster", "median_error", "mean_error", "worst_error"}),
       .findings = {"These errors are on the cases that were fitted. A better test is 'tutti "
                    "validate' with other measurements."}});
  return answer_with_values(std::move(keys), calibration.fit.values, std::move(page),
                            std::move(results));
}

}  // namespace tutti::scenarios
