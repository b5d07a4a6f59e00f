// Predictions beside measurements.
#pragma once

#include <span>

#include "scenarios/study/runner.hpp"
#include "scenarios/validation/measurements.hpp"

namespace tutti::scenarios {

struct Comparison {
  const Study* study = nullptr;
  const Setting* setting = nullptr;
  CaseKey key;
  Row row;  ///< the prediction's
  Seconds predicted;
  std::string chosen{};
  Seconds measured{};

  double error() const { return (predicted - measured) / measured; }
};

/// Algorithms that did the same job. `auto` takes no part.
struct Contest {
  const Comparison* predicted_winner = nullptr;
  const Comparison* measured_winner = nullptr;

  /// What it cost to follow the prediction.
  double loss() const { return (predicted_winner->measured / measured_winner->measured) - 1; }
};

struct Validation {
  std::vector<Comparison> cases;   ///< in the order of the scenario, to which they point
  std::vector<std::string> notes;  ///< what was left out, and what to bear in mind
};

/// Gives what was measured for one setting of a study.
using Measurer = std::function<std::vector<Measured>(const Study&, const Setting&)>;

/// Predicts everything first, so that simulations do not disturb measurements. Of several
/// measurements of a case the median counts. Throws InputError if no case has one.
Validation validate(const Scenario& scenario, const Measurer& measure, const Runner& runner);

/// The same with measurements from files. Throws InputError if one could stand for two settings.
Validation validate(const Scenario& scenario, const std::vector<Measured>& measurements,
                    const Runner& runner);

/// One for each study, setting and size with two algorithms or more. They point to `cases`.
std::vector<Contest> contests_of(std::span<const Comparison> cases);

}  // namespace tutti::scenarios
