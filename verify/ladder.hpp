// Counts from a few elements to billions, for the sizes at which algorithms switch paths.
#pragma once

#include <functional>
#include <limits>

#include "verify/cases.hpp"

namespace tutti::verify {

/// A run costs as much as it has operations, however long the vector is. Only where these grow with
/// the vector is the ladder cut short.
class Ladder {
 public:
  /// It has no rungs if the scope lists counts.
  Ladder(const Choice& choice, Rank ranks, const Scope& scope, Density density);

  /// By ascending count.
  const std::vector<Case>& rungs() const { return rungs_; }

  /// Skips a rung that would take too many operations, judged by those that were run and by how
  /// the algorithm's stated cost grows from them. `run` gives the operations that it took.
  void run_if_affordable(const Case& rung, const Group& world,
                         const std::function<std::size_t()>& run);

 private:
  double max_operations() const { return static_cast<double>(budget_ + (2 * first_operations_)); }

  const Choice* choice_;
  std::vector<Case> rungs_;
  std::size_t budget_ = 0;
  std::size_t first_operations_ = 0;
  double operations_per_message_ = 0;
  double max_bytes_ = std::numeric_limits<double>::infinity();
};

}  // namespace tutti::verify
