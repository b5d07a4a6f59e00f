// The straight line through a probe's times: its latency and bandwidth, and where a fit starts.
#pragma once

#include <tutti/units.hpp>
#include <vector>

namespace tutti::scenarios {

struct Sample {
  Bytes size;
  Seconds seconds;
};

/// time = start + size / rate
struct TimeLine {
  Seconds start;
  Bandwidth rate;
  std::vector<Sample> samples{};
};

/// From this size up, times are used to determine the rate.
inline constexpr Bytes bulk_size{64 << 10};

/// The line goes through the smallest size. Its slope is the median of those between all pairs of
/// bulk sizes (Theil and Sen), so neither a shaper's burst nor one disturbed sample moves it. At
/// least the three largest sizes count as bulk. The samples ascend, and there is one or more.
TimeLine fit_line(std::vector<Sample> samples);

}  // namespace tutti::scenarios
