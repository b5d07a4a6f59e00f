// Users' algorithms, from shared libraries that use <tutti/plugin.hpp> and from MSCCL schedules.
#pragma once

#include "scenarios/spec/flags.hpp"

namespace tutti::scenarios {

struct LoadedPlugin {
  std::string flag;    ///< that loads it
  std::string path;    ///< as it was given
  std::string digest;  ///< of the file as it was loaded, and of the libraries that came with it
};
const std::vector<LoadedPlugin>& loaded_plugins();

/// Of tutti's build, and of every algorithm that was added to it.
std::string digest_of_code();

/// Loads what the keys `plugins` and `schedules` of a scenario name. Throws InputError.
void load_plugins_of(const yaml::Node& scenario);

/// --plugin, --schedule. Declare them before any flag whose reading looks an algorithm up.
void declare_plugins(Flags& flags);

}  // namespace tutti::scenarios
