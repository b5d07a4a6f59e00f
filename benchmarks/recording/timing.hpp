#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

/// The nanoseconds that `call` takes, in the median of 25 batches. A batch spans several flushes of
/// the recorder's buffer once `calls` is some hundred thousand.
template <class Call>
double nanoseconds_of(long calls, const Call& call) {
  constexpr long batches = 25;
  std::vector<double> times;
  for (long batch = 0; batch < batches; ++batch) {
    const auto start = std::chrono::steady_clock::now();
    for (long i = 0; i < calls / batches; ++i) call();
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    times.push_back(time.count() * batches / static_cast<double>(calls));
  }
  std::ranges::sort(times);
  return times[batches / 2];
}
