#include <fmt/core.h>

#include <cmath>

#include "algorithms/base/text.hpp"
#include "scenarios/present/calibration/calibration.hpp"

namespace tutti::scenarios {

CalibrationAnswer answer_of(const FileCalibration& calibration, const yaml::Node& base,
                            std::vector<std::string> notes) {
  Results results;
  std::vector<double> before;
  std::vector<double> after;
  for (const Comparison* comparison : calibration.cases) {
    Comparison fitted = *comparison;
    fitted.predicted = calibration.fit.predicted[after.size()];
    before.push_back(std::abs(comparison->error()));
    after.push_back(std::abs(fitted.error()));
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
       .answer = compare_errors(before, after, results),
       .findings = {"These errors are on the cases that were fitted. A better test is 'tutti "
                    "validate' with other measurements."}});
  return answer_with_values(std::move(keys), calibration.fit.values, std::move(page),
                            std::move(results));
}

}  // namespace tutti::scenarios
