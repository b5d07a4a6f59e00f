// Measures a scenario's cases with `tutti bench` on an emulated copy of their cluster.
#pragma once

#include "scenarios/measure/emulation/wiring.hpp"
#include "scenarios/spec/measurements.hpp"

namespace tutti::scenarios {

struct Emulation {
  std::string program;  ///< the tutti command
  std::size_t iters = 3;
  std::filesystem::path tuning{};  ///< in place of TUTTI_TUNING
};

/// Where the emulated network will differ from the cluster. Throws InputError if the setting
/// cannot be emulated.
Deviations check_emulation(const Setting& setting);

/// Builds the network in a child process, with which it ends. Throws Error.
std::vector<Measured> measure_emulated(const Emulation& emulation, const Study& study,
                                       const Setting& setting);

/// Tells whether other programs competed with this one's children for the processors, which slows
/// an emulated network.
class LoadWatch {
 public:
  /// The share of the processors that they took since construction, if it is enough to matter.
  std::optional<double> competition() const;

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
