#pragma once

#include <string>
#include <vector>

namespace tutti {

/// Each member means what the flag of that name means to `tutti run`.
struct ScenarioOptions {
  std::string format = "json";
  std::vector<std::string> set{};
  std::string report{};
  unsigned jobs = 0;  ///< 0 is one per core
  std::string cache{};
  bool distributed = false;  ///< all ranks get the text, and rank 0 writes the report
  bool details = false;
};

/// Runs a scenario file, or the shipped scenario of that name, and returns what `tutti run` would
/// print. Simulations run in forked processes. Throws InputError for a bad file, or else Error.
std::string run_scenario(const std::string& scenario, const ScenarioOptions& options = {});

}  // namespace tutti
