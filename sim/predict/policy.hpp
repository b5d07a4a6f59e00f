// What to do after a sample: take it, double it, or simulate everything. It weighs errors against
// effort, which is counted and never timed, so that a command always gives the same digits.
#pragma once

#include <cstdint>
#include <string_view>
#include <tutti/units.hpp>

namespace tutti::sim {

/// An error that calls for a run in full, even if the samples so far have been costly.
inline constexpr double large_error = 0.025;

/// The unit of effort is one uncontended message of a small job. Simulating it takes about this
/// long.
inline constexpr Seconds time_of_effort{0.3e-6};

/// What is known after a sample. Errors are fractions of the predicted time.
struct Prospects {
  double error = 0;          ///< as far as the samples show it
  double tolerance = 0;      ///< the error that is not worth reducing
  bool must_check = false;   ///< nothing is known of the error yet, and that is worth finding out
  double lasting_error = 0;  ///< what more samples are unlikely to reduce
  double spent = 0;          ///< the effort so far
  double next_samples = 0;   ///< the effort of the next, larger sample
  double in_full = 0;        ///< the effort of simulating everything
  bool may_sample_more = true;  ///< within the limit on messages
  bool may_run_in_full = true;  ///< within the limits on messages and on memory
};

struct Decision {
  enum class Action : std::uint8_t { accept, sample_more, run_in_full };

  Action action;
  std::string_view reason;
};

/// The effort that removing an error is worth: about 0.2 s for 1%, five seconds for 5%, and at most
/// twenty.
double effort_worth(double error);

Decision decide(const Prospects& prospects);

}  // namespace tutti::sim
