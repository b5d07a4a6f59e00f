// How estimates, ties and algorithms that were left out are worded.
#pragma once

#include <string>
#include <vector>

#include "scenarios/studies/winners.hpp"

namespace tutti::scenarios {

/// `17 ms`, or for an estimate `17 ms ±0.4%`.
std::string time_text(const Prediction& prediction);

/// `ring`, `auto (ring)` or `ring (tied with swing; direct left out)`.
std::string winner_text(const Grid& grid, const WinningRange& range);

/// How good the estimates are, and what was skipped.
std::vector<std::string> notes_of(const Grids& grids);

/// The algorithms that were skipped, each with its sizes and the reason.
std::vector<std::string> skips_of(const Grids& grids);

/// The algorithms that are faster than any correct one can be.
std::vector<std::string> warnings_of(const Grids& grids);

}  // namespace tutti::scenarios
