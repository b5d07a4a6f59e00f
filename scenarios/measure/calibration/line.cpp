#include "scenarios/measure/calibration/line.hpp"

#include <algorithm>

namespace tutti::scenarios {

TimeLine fit_line(std::vector<Sample> samples) {
  std::vector<double> slopes;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (samples[i].size < bulk_size && i + 3 < samples.size()) continue;
    for (std::size_t j = i + 1; j < samples.size(); ++j) {
      slopes.push_back((samples[j].seconds - samples[i].seconds).value /
                       static_cast<double>(samples[j].size.value - samples[i].size.value));
    }
  }
  std::ranges::sort(slopes);
  const double slope = slopes.empty() ? 0 : slopes[slopes.size() / 2];
  const Bandwidth rate =
      slope > 0 ? Bandwidth{1 / slope} : samples.back().size / samples.back().seconds;
  const Seconds start =
      std::max(Seconds{}, samples.front().seconds - (samples.front().size / rate));
  return {start, rate, std::move(samples)};
}

}  // namespace tutti::scenarios
