// Fits the keys under host.gpu_compute to measured training steps.
#pragma once

#include "scenarios/measure/calibration/fit.hpp"
#include "scenarios/measure/training/steps.hpp"

namespace tutti::scenarios {

struct ComputeFit {
  std::vector<FittedValue> values;  ///< those on which some step depends
  /// The steps that have a time, with that of the closed form as their prediction.
  std::vector<ComparedStep> before;
  std::vector<ComparedStep> after;
};

/// Minimises a robust loss of log(closed form / measured), with a pull towards the cluster's own
/// values. Throws InputError if no step can be used.
ComputeFit fit_compute(const std::vector<ComparedStep>& steps);

}  // namespace tutti::scenarios
