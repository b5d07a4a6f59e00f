// Predicted bisection bandwidth, for people and for scripts.
#pragma once

#include "scenarios/present/format/page.hpp"
#include "scenarios/studies/results.hpp"
#include "scenarios/studies/timing.hpp"

namespace tutti::scenarios {

Row row_of(const PredictedBisection& bisection);
std::vector<Row> rows_of(const PredictedBisections& bisections);
std::vector<Timing> timings_of(const PredictedBisections& bisections);

/// A sentence for each case that was skipped.
std::vector<std::string> skips_of(const PredictedBisections& bisections);

/// What tells one case from the others: `cyclic, one-way`.
std::string label_of(const PredictedBisection& bisection, const PredictedBisections& all);
/// The label in brackets after a space, or nothing for the only case.
std::string suffix_of(const PredictedBisection& bisection, const PredictedBisections& all);
Section section_of(const PredictedBisections& bisections);
std::vector<Figure> figures_of(const PredictedBisections& bisections);

}  // namespace tutti::scenarios
