#pragma once

#include "algorithms/base/yaml/node.hpp"
#include "scenarios/spec/scenario.hpp"

namespace tutti::scenarios {

/// Flags that change what a scenario file says.
struct Overrides {
  ClusterOptions cluster;
  yaml::Node job;

  void declare(Flags& flags);
};

/// From a file, or else the shipped scenario of that name. All that can be checked without
/// simulating is checked here. Throws InputError with the file, the line and the key.
Scenario load_scenario(const std::string& name, const Overrides& overrides = {});
/// The same from what such a file would hold. Relative paths start at `folder`.
Scenario read_scenario(const yaml::Node& document, const std::filesystem::path& folder,
                       const Overrides& overrides);

}  // namespace tutti::scenarios
