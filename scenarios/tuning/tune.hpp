// What `tutti tune` does.
#pragma once

#include "scenarios/tuning/target.hpp"

namespace tutti::scenarios {

/// `tutti` or `openmpi`. Throws InputError with the nearest spelling.
const TuneTarget& parse_tune_target(std::string_view name);

struct Tuned {
  Results results;
  std::vector<std::string> warnings;  ///< the file holds them too
};

/// Predicts, and writes the file. Throws InputError before any simulation.
Tuned tune(const TuneRequest& request, Runner runner);

}  // namespace tutti::scenarios
