// Counts from a few elements to billions, to find the sizes at which algorithms switch paths.
#pragma once

#include <functional>
#include <limits>

#include "verify/cases.hpp"

namespace tutti::verify {

/// The messages and copies of a case, by the algorithm's stated cost; zero if it states none.
Cost stated_cost(const Choice& choice, Case what, const Group& world);

/// The time of a proof depends on its operations, not on the length of the vector. So the sweep
/// ends early only for algorithms whose operations grow with the vector.
class CountSweep {
 public:
  /// It has no cases if the scope lists counts.
  CountSweep(const Choice& choice, Rank ranks, const Scope& scope, Density density);

  /// By ascending count.
  const std::vector<Case>& cases() const { return cases_; }

  /// Skips a case that would take too many operations, judged by the cases that were run and by how
  /// the algorithm's stated cost grows from them. `run` returns the operations that it took.
  void run_if_affordable(const Case& what, const Group& world,
                         const std::function<std::size_t()>& run);

 private:
  double max_operations() const { return static_cast<double>(budget_ + (2 * first_operations_)); }

  const Choice* choice_;
  std::vector<Case> cases_;
  std::size_t budget_ = 0;
  std::size_t first_operations_ = 0;
  double operations_per_message_ = 0;
  double max_bytes_ = std::numeric_limits<double>::infinity();
};

}  // namespace tutti::verify
