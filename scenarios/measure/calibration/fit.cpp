#include "scenarios/measure/calibration/fit.hpp"

#include <algorithm>
#include <cmath>

namespace tutti::scenarios {
namespace {

double error_at(const Fit& fit, const Sample& sample) {
  return std::abs((fit.at(sample.size) / sample.seconds) - 1);
}

}  // namespace

double Fit::mean_error() const {
  double sum = 0;
  for (const Sample& sample : samples) sum += error_at(*this, sample);
  return sum / static_cast<double>(samples.size());
}

double Fit::worst_error(Bytes from) const {
  double worst = 0;
  for (const Sample& sample : samples) {
    if (sample.size >= from) worst = std::max(worst, error_at(*this, sample));
  }
  return worst;
}

Fit fit_line(std::vector<Sample> samples) {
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
