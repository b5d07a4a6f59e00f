// Predicted bisection bandwidth, for people and for scripts.
#pragma once

#include "scenarios/present/format/page.hpp"
#include "scenarios/studies/results.hpp"

namespace tutti::scenarios {

Row row_of(const BisectionEstimate& estimate);
std::vector<Row> rows_of(const Estimates& estimates);

/// A sentence for each that was skipped.
std::vector<std::string> skips_of(const Estimates& estimates);

/// What tells one estimate from the others: `cyclic, one-way`.
std::string label_of(const BisectionEstimate& estimate, const Estimates& all);
/// The label in brackets after a space, or nothing for the only estimate.
std::string suffix_of(const BisectionEstimate& estimate, const Estimates& all);
Section section_of(const Estimates& estimates);
std::vector<Figure> figures_of(const Estimates& estimates);

}  // namespace tutti::scenarios
