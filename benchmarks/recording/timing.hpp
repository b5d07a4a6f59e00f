#pragma once

#include <algorithm>
#include <ctime>
#include <vector>

/// The nanoseconds of processor time that `call` takes, in the median of 25 batches. A batch spans
/// several flushes of the recorder's buffer once `calls` is some hundred thousand.
template <class Call>
double nanoseconds_of(long calls, const Call& call) {
  constexpr long batches = 25;
  std::vector<double> times;
  for (long batch = 0; batch < batches; ++batch) {
    const std::clock_t start = std::clock();
    for (long i = 0; i < calls / batches; ++i) call();
    const double time = 1e9 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    times.push_back(time * batches / static_cast<double>(calls));
  }
  std::ranges::sort(times);
  return times[batches / 2];
}
