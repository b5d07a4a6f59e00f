#pragma once

#include "scenarios/present/format/results.hpp"
#include "scenarios/spec/shipped.hpp"

namespace tutti::scenarios {

/// The name of each shipped scenario, and the question that it answers.
Results results_of(const std::vector<ShippedScenario>& shipped);

}  // namespace tutti::scenarios
