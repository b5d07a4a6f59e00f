// Users' algorithms, from shared libraries that use <tutti/plugin.hpp> and from MSCCL schedules.
#pragma once

#include "scenarios/spec/flags.hpp"

namespace tutti::scenarios {

struct LoadedPlugin {
  std::string flag;  ///< that loads it
  std::string path;  ///< as it was given
};
const std::vector<LoadedPlugin>& loaded_plugins();

/// --plugin, --schedule. Declare them before any flag whose reading looks an algorithm up.
void declare_plugins(Flags& flags);

}  // namespace tutti::scenarios
