// The algorithms that the user asked for, and how they compare with the fastest.
#pragma once

#include "scenarios/studies/results.hpp"

namespace tutti::scenarios {

/// Whether the user named this algorithm of the grid, or loaded it from a plug-in or a schedule.
bool is_asked_for(const Grid& grid, std::size_t algorithm);

/// A finding about every such algorithm that has a time. It is empty if there is none, or if the
/// grid has only one algorithm. `setting` names the grid, as `block placement` does, or is empty.
std::string standings_finding(const Grid& grid, const std::string& setting);

}  // namespace tutti::scenarios
