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
  /// The calls that were fitted, with their predictions.
  std::vector<std::pair<const CallSample*, Seconds>> calls;
  /// The rate of every cable, if there was no description. The fit's efficiency is relative to it.
  std::optional<Bandwidth> bandwidth;
  /// The hosts that stand in for the measured ones, if the description does not name those.
  std::optional<std::pair<std::string, std::string>> stand_ins;
  /// The described line rate of the measured path, if the job was clearly faster.
  std::optional<Bandwidth> exceeded_line_rate;
};

/// False in a build without SimGrid. `calibrate` then takes its values from straight lines through
/// the probes, and marks none as determined.
bool can_fit();

/// With `base`, it keeps that cluster's switches, cables and line rates. Without, all hosts are on
/// one switch. The result points to the probes. Throws InputError if `base` cannot hold the job.
LiveCalibration calibrate(const Probes& probes, const Cluster* base,
                          const StudyOptions& options = {});

}  // namespace tutti::scenarios
