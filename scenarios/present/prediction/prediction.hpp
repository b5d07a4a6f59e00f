// What a study's predictions say, for people and for scripts.
#pragma once

#include "scenarios/present/common/fields.hpp"
#include "scenarios/present/format/page.hpp"
#include "scenarios/studies/comparisons.hpp"
#include "scenarios/studies/timing.hpp"

namespace tutti::scenarios {

/// Who wins in the first setting; nothing if only one algorithm runs.
std::string headline_of(const Grids& grids);

/// What each variant, placement and hierarchy are worth, and what holds the winner back.
std::vector<std::string> findings_of(const Grids& grids);

/// The findings with their tables.
Section section_of(const Grids& grids);
std::vector<Figure> figures_of(const Grids& grids);

/// If so, the algorithms are ranked instead of being plotted over sizes.
bool has_one_size(const Grids& grids);
/// `Time (cyclic)`, or `Time` if the grid is the only one.
std::string captioned(const Grids& grids, const Grid& grid, std::string_view caption);

/// The row of `tutti predict` for an algorithm that has a prediction or was skipped.
Row row_of(const Grid& grid, const SizeResult& at, const AlgorithmResult& algorithm);
std::vector<Row> rows_of(const Grids& grids);
std::vector<Timing> timings_of(const Grids& grids);

std::string_view name_of(Dominant::Part part);

}  // namespace tutti::scenarios
