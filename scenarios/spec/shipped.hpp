// The files of scenarios/shipped/ are compiled in, so that they run from any folder.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tutti::scenarios {

/// Its YAML text. Throws InputError with the nearest spelling.
std::string_view shipped_scenario(std::string_view name);

struct ShippedScenario {
  std::string_view name;
  std::string question;  ///< that it answers
};
std::vector<ShippedScenario> shipped_scenarios();

}  // namespace tutti::scenarios
