// Calibration without a job: from times that other programs measured.
#pragma once

#include "scenarios/measure/calibration/fit.hpp"
#include "scenarios/measure/validation/comparison.hpp"

namespace tutti::scenarios {

struct FileCalibration {
  std::vector<const Comparison*> cases;  ///< one for each of the fit's observations
  ClusterFit fit;
  std::uint32_t stripe = 1;  ///< the adapters that a large message seems to use
  std::size_t too_fast = 0;  ///< cases that beat what the cables allow
};

/// Fits to the validation's collectives. With `find_stripe`, it also tries larger values of
/// `host.stripe`. Throws InputError if there is no collective.
FileCalibration calibrate(const Cluster& cluster, const Validation& validation, bool find_stripe,
                          const StudyOptions& options);

}  // namespace tutti::scenarios
