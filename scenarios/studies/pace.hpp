// Turns the progress of a batch's pieces into a share that grows evenly with time.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "algorithms/base/workers.hpp"

namespace tutti::scenarios {

/// Weights are only guesses, and one piece may take as long as all others together. So a running
/// piece is judged by its own pace, and only those that have not started by their weights.
class BatchPace {
 public:
  explicit BatchPace(std::vector<double> weights);

  void finish(std::size_t piece);
  /// The fraction done at `time` after the start. It never falls, and is paced to reach 1 at the
  /// estimated end.
  double share(Seconds time, std::span<const detail::WorkerProgress> running);

 private:
  std::vector<double> weights_;
  double whole_;
  double finished_ = 0;
  std::size_t pieces_left_;
  std::map<std::size_t, Seconds> starts_;  // of the running pieces
  Seconds last_time_;
  double share_ = 0;
};

}  // namespace tutti::scenarios
