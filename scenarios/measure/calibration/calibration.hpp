// From measurements to a cluster's parameters.
#pragma once

#include <tutti/cluster.hpp>

#include "scenarios/measure/calibration/probes.hpp"

namespace tutti::scenarios {

/// What the probes did not measure is left out.
struct Calibration {
  std::optional<Bandwidth> bandwidth;  ///< of every cable, if there was no description
  std::optional<double> efficiency;    ///< of the cables in the description
  std::optional<Seconds> latency;      ///< of every cable
  Seconds overhead;
  Bandwidth reduce_rate;
  Bandwidth copy_rate;
  std::optional<Bandwidth> memory_bandwidth;
  std::optional<Seconds> memory_latency;

  /// The described hosts that stand for the measured ones, if it does not name those.
  std::optional<std::pair<std::string, std::string>> stand_ins;
  /// What the description gives the measured path, if the job was clearly faster.
  std::optional<Bandwidth> exceeded_line_rate;
};

/// With `base`, it keeps that cluster's switches, cables and line rates. Without, all hosts hang on
/// one switch. Throws InputError if `base` cannot hold the job.
Calibration calibrate(const Probes& probes, const Cluster* base);

}  // namespace tutti::scenarios
