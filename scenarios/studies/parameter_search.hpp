// Looks for better parameters and compositions than a study has tried, by changing one at a time.
// The Selector's estimates say which changes are worth a simulation.
#pragma once

#include "scenarios/studies/results.hpp"

namespace tutti::scenarios {

/// Adds what it finds to the grids, with predictions at the sizes where it won and next to those.
void search_parameters(Grids& grids, const StudyOptions& options);

}  // namespace tutti::scenarios
