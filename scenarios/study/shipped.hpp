// The files of scenarios/shipped/ are compiled in, so that they run from any folder.
#pragma once

#include <string_view>

#include "scenarios/output/results.hpp"

namespace tutti::scenarios {

/// Its YAML text. Throws InputError with the nearest spelling.
std::string_view shipped_scenario(std::string_view name);

/// Each one's name, and the question that it answers.
Results list_shipped_scenarios();

}  // namespace tutti::scenarios
