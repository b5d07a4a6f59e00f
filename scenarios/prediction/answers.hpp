// What a study's predictions say, for people.
#pragma once

#include "scenarios/prediction/grid.hpp"
#include "scenarios/report/page.hpp"

namespace tutti::scenarios {

/// Who wins.
std::vector<std::string> winners_of(const std::vector<Grid>& grids);

/// What hierarchy, placement and each variant are worth, and what holds the winner back.
std::vector<std::string> findings_of(const std::vector<Grid>& grids);

/// The algorithms that were skipped, each with its sizes and the reason.
std::vector<std::string> skips_of(const std::vector<Grid>& grids);

/// The findings with their tables.
Section section_of(const std::vector<Grid>& grids);
std::vector<Figure> figures_of(const std::vector<Grid>& grids);

/// Then algorithms are ranked, and not followed over sizes.
bool has_one_size(const std::vector<Grid>& grids);
/// `Time (cyclic)`, or `Time` if the grid is the only one.
std::string captioned(const std::vector<Grid>& grids, const Grid& grid, std::string_view caption);

/// At one size, the time of the fastest flat algorithm over that of the fastest hierarchical one.
struct HierarchyGain {
  Bytes size;
  double gain = 1;
};
std::vector<HierarchyGain> hierarchy_gains(const Grid& grid);

}  // namespace tutti::scenarios
