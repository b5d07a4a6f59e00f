// Measures a scenario's cases with `tutti bench` on an emulated copy of their cluster.
#pragma once

#include "scenarios/validation/measurements.hpp"

namespace tutti::scenarios {

struct Emulation {
  std::string program;  ///< the tutti command
  std::size_t iters = 3;
};

/// Where the emulated networks will differ from the clusters. Throws InputError if one of them
/// cannot be emulated.
std::vector<std::string> check_emulation(const Scenario& scenario);

/// Builds the network in a child process, with which it ends. Throws Error.
std::vector<Measured> measure_emulated(const Emulation& emulation, const Study& study,
                                       const Setting& setting);

}  // namespace tutti::scenarios
