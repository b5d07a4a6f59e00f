// The straight line that the model draws through measured times.
#pragma once

#include <tutti/units.hpp>
#include <vector>

namespace tutti::scenarios {

struct Sample {
  Bytes size;
  Seconds seconds;
};

/// time = start + size / rate
struct Fit {
  Seconds start;
  Bandwidth rate;
  std::vector<Sample> samples{};

  Seconds at(Bytes size) const { return start + (size / rate); }
  /// Of the line against the samples, relative to each, and without sign.
  double mean_error() const;
  double worst_error(Bytes from = {}) const;
};

/// Sizes from here up tell a rate.
inline constexpr Bytes bulk_size{64 << 10};

/// The line goes through the smallest size. Its slope is the median of those between all pairs of
/// bulk sizes (Theil and Sen), so neither a shaper's burst nor one disturbed sample moves it. At
/// least the three largest sizes count as bulk. The samples ascend, and there is one or more.
Fit fit_line(std::vector<Sample> samples);

}  // namespace tutti::scenarios
