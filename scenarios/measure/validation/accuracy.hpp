// How far predictions are from measurements, and whether they picked the right algorithm.
#pragma once

#include "scenarios/measure/validation/comparison.hpp"

namespace tutti::scenarios {

/// Algorithms that did the same job. `auto` takes no part.
struct Contest {
  const Comparison* predicted_winner = nullptr;
  const Comparison* measured_winner = nullptr;

  /// What it cost to follow the prediction.
  double loss() const { return (predicted_winner->measured / measured_winner->measured) - 1; }
};

/// The errors of the sizes above `above`, up to `up_to`.
struct SizeBand {
  Bytes above;
  std::optional<Bytes> up_to;  ///< the last band has no end
  std::size_t cases = 0;
  double median_error = 0;
  double signed_median = 0;
  double worst_error = 0;  ///< with its sign
};

struct ErrorSummary {
  std::vector<Contest> contests;  ///< one for each study, setting and size with two algorithms
  std::vector<SizeBand> bands;    ///< those that have cases
  std::size_t counted = 0;
  double mean_error = 0;
  double median_error = 0;
  double bias = 0;  ///< the mean with signs
  const Comparison* worst = nullptr;
  std::size_t won = 0;
  double worst_loss = 0;
};

/// There must be at least one value.
double median_of(std::vector<double> values);

/// The result points to the cases, of which there must be at least one. If no case is `counted`,
/// all are used.
ErrorSummary summarise_errors(std::span<const Comparison> cases);

}  // namespace tutti::scenarios
