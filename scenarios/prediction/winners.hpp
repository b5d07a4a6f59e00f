// Who is fastest in a grid.
#pragma once

#include "scenarios/prediction/grid.hpp"

namespace tutti::scenarios {

struct Win {
  const SizeOutcomes* at = nullptr;
  std::size_t algorithm = 0;

  const Outcome& outcome() const { return at->outcomes[algorithm]; }
  Seconds seconds() const { return outcome().result->seconds; }
};

/// The algorithms that have a result, the fastest first.
std::vector<Win> ranking_at(const SizeOutcomes& at);

/// The fastest at each size that has a result. A tie goes to the winner of the size before, and
/// never to `auto`. A size that was rounded down to nothing is left out if there are others.
std::vector<Win> wins_of(const Grid& grid);

/// The win at the size that the user asked for, or null.
const Win* win_at(const std::vector<Win>& wins, Bytes asked);

/// A run of sizes with one winner.
struct Reign {
  std::size_t algorithm = 0;
  Bytes first;
  Bytes last;
  /// Where it overtakes the winner before it, interpolated between the two sizes.
  std::optional<Bytes> crossover;
};
std::vector<Reign> reigns_of(const std::vector<Win>& wins);

/// `1 MiB`, or `8 B to 2 KiB`.
std::string range_text(Bytes first, Bytes last);

}  // namespace tutti::scenarios
