// Predictions beside measurements.
#pragma once

#include <span>

#include "scenarios/spec/measurements.hpp"
#include "scenarios/studies/results.hpp"

namespace tutti::scenarios {

/// Where a collective's prediction is.
struct GridCell {
  const Grid* grid = nullptr;
  const SizeResult* at = nullptr;
  const AlgorithmResult* algorithm = nullptr;
};

struct Comparison {
  const Study* study = nullptr;
  const Setting* setting = nullptr;
  CaseKey key;
  std::variant<GridCell, const PredictedBisection*> prediction;
  Seconds predicted;
  std::string chosen{};
  Seconds measured{};
  bool counted = true;  ///< false if its timed calls overlapped

  double error() const { return (predicted - measured) / measured; }
};

/// Cases that could not be compared, or only with care.
struct Caveats {
  std::size_t unpredicted = 0;
  std::vector<CaseKey> unmeasured;
  std::size_t other_choices = 0;      ///< `auto` ran another algorithm than was predicted
  std::size_t overlapping = 0;        ///< calls were timed back to back, where they overlap
  std::vector<CaseKey> unused;        ///< measurements
  std::optional<double> competition;  ///< the share of the processors that other programs took
  std::vector<std::string> of_files;  ///< sentences from reading the measurements
};

struct Validation {
  std::vector<Comparison> cases;  ///< in the order of the predictions, to which they point
  Caveats caveats;
};

/// Gives what was measured for one setting of a study.
using Measurer = std::function<std::vector<Measured>(const Study&, const Setting&)>;

/// If a case was measured several times, the median is used.
Validation validate(const std::vector<StudyResult>& predictions, const Measurer& measure);
/// The same with measurements from files.
Validation validate(const std::vector<StudyResult>& predictions,
                    const std::vector<Measured>& measurements);

/// Throws InputError if a measurement could stand for two settings of a study.
void check_unambiguous(const Scenario& scenario, const std::vector<Measured>& measurements);

}  // namespace tutti::scenarios
