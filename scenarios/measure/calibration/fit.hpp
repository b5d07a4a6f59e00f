// Fits a cluster's physical values to measured times, with the simulator as the model.
#pragma once

#include <tutti/study.hpp>
#include <vector>

#include "scenarios/measure/calibration/unknowns.hpp"

namespace tutti::scenarios {

inline constexpr std::size_t max_observations = 2000;

struct FittedValue {
  std::string key;
  Unknown::Unit unit = Unknown::Unit::time;
  std::optional<Bytes> knot;
  double value = 0;
  double uncertainty = 1;  ///< one standard deviation, as a factor
  bool determined = false;
};

struct ClusterFit {
  /// A curve's knots ascend. Keys on which no prediction depends are left out.
  std::vector<FittedValue> values;
  std::vector<Seconds> predicted;  ///< for each observation, by the fitted cluster
  double loss = 0;
};

/// Minimises a robust loss of log(predicted / measured), with a weak pull towards the cluster's own
/// values and towards flat curves. Throws InputError above `max_observations`, and Error.
ClusterFit fit_cluster(const Cluster& start, const std::vector<Observation>& observations,
                       FitScope scope, const StudyOptions& options);

}  // namespace tutti::scenarios
