// What `validate` and `calibrate` say of measured training steps.
#pragma once

#include "scenarios/measure/training/compute_fit.hpp"
#include "scenarios/present/calibration/calibration.hpp"

namespace tutti::scenarios {

/// The notes of reading, and one for each step that was skipped.
std::vector<std::string> notes_on(const std::vector<ComparedStep>& steps,
                                  std::vector<std::string> notes);

Results results_of(const std::vector<ComparedStep>& steps, std::vector<std::string> notes);

CalibrationAnswer answer_of(const ComputeFit& fit, const yaml::Node& base,
                            std::vector<std::string> notes);

}  // namespace tutti::scenarios
