// From measurements to a cluster file.
#pragma once

#include <tutti/cluster.hpp>

#include "scenarios/calibration/probes.hpp"
#include "scenarios/output/results.hpp"

namespace tutti::scenarios {

struct Calibration {
  std::string file;  ///< a cluster description, with the quality of the fit in its comments
  Results results;
};

/// With `base`, the file keeps that cluster's switches, cables and line rates. Without, all hosts
/// hang on one switch.
Calibration calibrate(const Probes& probes, const std::optional<Cluster>& base,
                      const std::string& transport);

}  // namespace tutti::scenarios
