// From predictions to one algorithm for each range of sizes.
#pragma once

#include "scenarios/studies/results.hpp"

namespace tutti::scenarios {

/// A smaller lead is within the error of a prediction, and changes no choice.
inline constexpr double min_lead = 1.01;

/// What to run from one size up to the next range.
struct SizeRange {
  Bytes from;
  std::string algorithm{};  ///< empty leaves the choice to the library
  /// Maxima over the predicted sizes and placements: of its time / the fastest algorithm's, and of
  /// `auto`'s time / its own, if `auto` was predicted.
  double worst_loss = 1;
  std::optional<double> best_gain{};
};

/// Its ranges ascend, and the first is from 0.
struct RangeTable {
  Collective collective = Collective::allreduce;
  std::vector<SizeRange> ranges{};
};

/// The grids are those of one study, one for each placement. At each size it takes the algorithm
/// whose slowdown against the fastest, in its worst placement, is least. Sizes outside the sweep
/// are left to the library, but the last range has no end if the sweep reaches 64 MiB.
RangeTable range_table_of(const std::vector<Grid>& grids);

}  // namespace tutti::scenarios
