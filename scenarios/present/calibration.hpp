// What `tutti calibrate` writes and prints.
#pragma once

#include "algorithms/base/yaml/node.hpp"
#include "scenarios/measure/calibration/calibration.hpp"
#include "scenarios/present/format/results.hpp"

namespace tutti::scenarios {

struct CalibrationAnswer {
  std::string file;  ///< a cluster description, with the quality of the fit in its comments
  Results results;
};

/// `base` has the keys of the cluster that was calibrated, or is null.
CalibrationAnswer answer_of(const Probes& probes, const Calibration& calibration,
                            const yaml::Node* base, const std::string& transport);

}  // namespace tutti::scenarios
