// Findings that compare cases with their baselines.
#pragma once

#include <string>
#include <vector>

namespace tutti::scenarios {

/// Two cases that differ in one thing.
struct Contrast {
  std::string subject;
  std::string baseline;
  std::string sentence;  ///< empty if they are equal within `noise`
  double ratio = 1;      ///< the subject's time over the baseline's
  double noise = 0;
};

/// At most `limit` findings, the largest change first. The largest gain is among them, and the
/// cases that equal their baseline share the last one.
std::vector<std::string> findings_of(std::vector<Contrast> contrasts, std::size_t limit);

/// `takes 8% longer than`, `takes 2.50× as long as`, `takes 8% less time than` or
/// `is 2.50× as fast as`. If it is the extreme of several, with `up to`.
std::string comparison_of(double time_ratio, bool is_extreme = false);

}  // namespace tutti::scenarios
