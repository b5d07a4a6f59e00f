// The errors before and after a fit, as fields and as a table.
#include <algorithm>
#include <numeric>

#include "scenarios/measure/validation/accuracy.hpp"
#include "scenarios/present/calibration/calibration.hpp"

namespace tutti::scenarios {

Row error_fields(const std::vector<double>& errors) {
  if (errors.empty()) return {{"cases", 0}};
  const double sum = std::accumulate(errors.begin(), errors.end(), 0.0);
  return {{"cases", errors.size()},
          {"median_error", Fraction{median_of(errors)}},
          {"mean_error", Fraction{sum / static_cast<double>(errors.size())}},
          {"worst_error", Fraction{std::ranges::max(errors)}}};
}

Table compare_errors(const std::vector<double>& before, const std::vector<double>& after,
                     Results& results) {
  std::vector<Row> errors{error_fields(before), error_fields(after)};
  results.header = {{"summary", errors[1]}, {"unfitted", errors[0]}};
  errors[0].push_back({"cluster", "as given"});
  errors[1].push_back({"cluster", "fitted"});
  return table_of(errors, {"cluster", "median_error", "mean_error", "worst_error"});
}

}  // namespace tutti::scenarios
