// Decides how much of a plan to simulate, and estimates the error of leaving out the rest.
#pragma once

#include <limits>

#include "sim/predict/run.hpp"

namespace tutti::sim {

/// A plan with no more messages than this is never sampled.
inline constexpr double max_small_case_messages = 150'000;

struct PredictOptions {
  /// Without it, long loops may be sampled, and flows under heavy contention put on a time grid.
  bool exact = true;
  /// Past this many simulated messages, TooManyMessages is thrown.
  std::uint64_t max_messages = std::numeric_limits<std::uint64_t>::max();
  /// A further limit, which holds only while no loop has been sampled.
  std::uint64_t max_unsampled_messages = std::numeric_limits<std::uint64_t>::max();
  bool trace = false;
  double small_case = max_small_case_messages;
  /// A larger case runs in full too, within the limits, if its loops can be disturbed.
  bool avoids_blind_spots = true;
  bool rough = false;  ///< one sample is enough, whatever its error
  bool reports_progress = true;
};

class TooManyMessages : public Error {
 public:
  using Error::Error;
};

/// The last run of the plan, extrapolated to the whole. A plan that is sure to exceed the limits is
/// refused before it runs. With TUTTI_LOG=debug, each run and each decision is logged.
Run predict(const Plan& plan, const PredictOptions& options = {});

}  // namespace tutti::sim
