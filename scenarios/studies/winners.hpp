// The fastest algorithm at each size of a grid.
#pragma once

#include "scenarios/studies/results.hpp"

namespace tutti::scenarios {

struct Win {
  const SizeResult* at = nullptr;
  std::size_t algorithm = 0;

  const AlgorithmResult& outcome() const { return at->algorithms[algorithm]; }
  Seconds seconds() const { return outcome().prediction->seconds; }
};

/// The other algorithms whose times are within the error estimates of this one's. `auto` is not
/// tied with its own choice.
std::vector<std::size_t> ties_of(const Win& entry);

/// The algorithms that might have won, but have too many messages or lost their worker.
std::vector<std::size_t> left_out_at(const SizeResult& at);

/// The algorithms that have a result, the fastest first.
std::vector<Win> ranking_at(const SizeResult& at);

/// The fastest at each size that has a result. A tie goes to the winner of the size before, and
/// never to `auto`. A size that was rounded down to nothing is left out if there are others.
std::vector<Win> wins_of(const Grid& grid);

/// The win at the size that the user asked for, or null.
const Win* win_at(const std::vector<Win>& wins, Bytes requested);

/// The name of the algorithm that ran, without parameters: for `auto` and `nccl`, their choice.
std::string algorithm_run(const Grid& grid, const AlgorithmResult& result);

/// A run of sizes with one winner, and the same caveats.
struct WinningRange {
  std::size_t algorithm = 0;
  std::string chosen;  ///< by `auto` or `nccl`, without parameters
  Bytes first;
  Bytes last;
  /// Where it overtakes the winner before it, interpolated between the two sizes. `auto` and the
  /// algorithm that it chose have none.
  std::optional<Bytes> crossover;
  std::vector<std::size_t> ties;
  std::vector<std::size_t> left_out;
};
std::vector<WinningRange> winning_ranges(const Grid& grid, const std::vector<Win>& wins);

}  // namespace tutti::scenarios
