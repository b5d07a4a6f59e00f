// What a validation says, for people and for scripts.
#pragma once

#include "scenarios/measure/validation/comparison.hpp"
#include "scenarios/present/format/results.hpp"

namespace tutti::scenarios {

/// A sentence for each caveat.
std::vector<std::string> notes_of(const Caveats& caveats);

/// With a page. The validation must have at least one case.
Results results_of(const Scenario& scenario, const Validation& validation);

}  // namespace tutti::scenarios
