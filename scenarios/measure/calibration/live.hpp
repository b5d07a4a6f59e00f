// Calibration from the probes of a running job.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "scenarios/measure/calibration/fit.hpp"
#include "scenarios/measure/calibration/probes.hpp"

namespace tutti::scenarios {

struct LiveCalibration {
  ClusterFit fit;
  /// For each of the probes' lines, what the fitted cluster predicts for its samples.
  std::map<const TimeLine*, std::vector<Seconds>> predicted;
  /// Those that were fitted, with their predictions.
  std::vector<std::pair<const CallSample*, Seconds>> calls;
  /// Of every cable, if there was no description. The fit's efficiency is relative to it.
  std::optional<Bandwidth> bandwidth;
  /// The described hosts that stand for the measured ones, if it does not name those.
  std::optional<std::pair<std::string, std::string>> stand_ins;
  /// What the description gives the measured path, if the job was clearly faster.
  std::optional<Bandwidth> exceeded_line_rate;
};

/// False in a build without SimGrid. `calibrate` then gives what straight lines through the probes
/// tell, and calls no value determined.
bool can_fit();

/// With `base`, it keeps that cluster's switches, cables and line rates. Without, all hosts hang on
/// one switch. The result points to the probes. Throws InputError if `base` cannot hold the job.
LiveCalibration calibrate(const Probes& probes, const Cluster* base,
                          const StudyOptions& options = {});

}  // namespace tutti::scenarios
