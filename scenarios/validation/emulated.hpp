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

/// Tells whether other programs competed with this one's children for the processors, which slows
/// an emulated network.
class LoadWatch {
 public:
  /// About the time since this was made, or nothing.
  std::optional<std::string> warning() const;

 private:
  /// In seconds of processor time.
  struct Usage {
    double all = 0;
    double idle = 0;
    double others = 0;  ///< in user mode
  };
  static Usage usage();

  Usage start_ = usage();
};

}  // namespace tutti::scenarios
