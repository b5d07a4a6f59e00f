// How estimates, ties and algorithms that were left out are worded.
#pragma once

#include <string>
#include <vector>

#include "scenarios/studies/winners.hpp"

namespace tutti::scenarios {

/// `17 ms`, or for an estimate `17 ms ±0.4%`.
std::string time_text(const Prediction& prediction);

/// ` (tied with ring; swing left out)`, or nothing.
std::string caveats_of(const Grid& grid, const WinningRange& range);

/// How many results are estimates and how good, or nothing.
std::string estimates_finding(const Grids& grids);

}  // namespace tutti::scenarios
