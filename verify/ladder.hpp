// Counts from a few elements to billions, for the sizes at which algorithms switch paths.
#pragma once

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

  /// Judged by the rungs that were run, and by how the algorithm's stated cost grows from them.
  bool can_afford(const Case& rung, const Group& world) const;
  void note_run(const Case& rung, const Group& world, std::size_t operations);

 private:
  static double bytes_of(const Case& rung) {
    return static_cast<double>(rung.count * rung.element_size);
  }

  /// 0 if it states none.
  double stated_messages(Case rung, const Group& world) const;
  std::size_t max_operations() const { return budget_ + (2 * first_operations_); }

  const Choice* choice_;
  std::vector<Case> rungs_;
  std::size_t budget_ = 0;
  std::size_t first_operations_ = 0;
  double operations_a_message_ = 0;
  double max_bytes_ = std::numeric_limits<double>::infinity();
};

}  // namespace tutti::verify
