// Users' algorithms, from shared libraries that use <tutti/plugin.hpp>.
#pragma once

#include "scenarios/spec/flags.hpp"

namespace tutti::scenarios {

/// The paths loaded so far, as they were given.
const std::vector<std::string>& loaded_plugins();

/// --plugin. Declare it before any flag whose reading looks an algorithm up.
void declare_plugins(Flags& flags);

}  // namespace tutti::scenarios
