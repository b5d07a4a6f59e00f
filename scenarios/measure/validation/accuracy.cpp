#include "scenarios/measure/validation/accuracy.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace tutti::scenarios {
namespace {

std::vector<Contest> contests_of(std::span<const Comparison> cases) {
  std::vector<Contest> contests;
  for (auto first = cases.begin(); first != cases.end();) {
    std::vector<const Comparison*> entrants;
    auto next = first;
    for (; next != cases.end() && next->setting == first->setting &&
           next->key.size == first->key.size;
         ++next) {
      if (next->key.collective && next->chosen.empty()) entrants.push_back(&*next);
    }
    first = next;
    if (entrants.size() < 2) continue;
    contests.push_back({std::ranges::min(entrants, {}, &Comparison::predicted),
                        std::ranges::min(entrants, {}, &Comparison::measured)});
  }
  return contests;
}

// Latency dominates the first band, and bandwidth the last.
std::vector<SizeBand> bands_of(const std::vector<const Comparison*>& cases) {
  constexpr auto ends = std::to_array<Bytes>({{64 << 10}, {16 << 20}, {512 << 20}});
  std::array<std::vector<double>, ends.size() + 1> errors;
  for (const Comparison* each : cases)
    errors[std::ranges::lower_bound(ends, each->key.size) - ends.begin()].push_back(each->error());
  const auto magnitude = [](double error) { return std::abs(error); };
  std::vector<SizeBand> bands;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    if (errors[i].empty()) continue;
    std::vector<double> magnitudes(errors[i].size());
    std::ranges::transform(errors[i], magnitudes.begin(), magnitude);
    bands.push_back({.above = i == 0 ? Bytes{} : ends[i - 1],
                     .up_to = i < ends.size() ? std::optional{ends[i]} : std::nullopt,
                     .cases = errors[i].size(),
                     .median_error = median_of(magnitudes),
                     .signed_median = median_of(errors[i]),
                     .worst_error = std::ranges::max(errors[i], {}, magnitude)});
  }
  return bands;
}

}  // namespace

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

ErrorSummary summarise_errors(std::span<const Comparison> cases) {
  ErrorSummary accuracy{.contests = contests_of(cases), .bands = {}};
  const bool some_count = std::ranges::any_of(cases, &Comparison::counted);
  std::vector<const Comparison*> counted;
  std::vector<double> errors;
  for (const Comparison& comparison : cases) {
    if (some_count && !comparison.counted) continue;
    counted.push_back(&comparison);
    errors.push_back(std::abs(comparison.error()));
    accuracy.mean_error += errors.back();
    accuracy.bias += comparison.error();
    if (accuracy.worst == nullptr || errors.back() > std::abs(accuracy.worst->error()))
      accuracy.worst = &comparison;
  }
  accuracy.counted = errors.size();
  accuracy.mean_error /= static_cast<double>(errors.size());
  accuracy.bias /= static_cast<double>(errors.size());
  accuracy.median_error = median_of(std::move(errors));
  accuracy.bands = bands_of(counted);
  for (const Contest& contest : accuracy.contests) {
    if (contest.loss() == 0) ++accuracy.won;
    accuracy.worst_loss = std::max(accuracy.worst_loss, contest.loss());
  }
  return accuracy;
}

}  // namespace tutti::scenarios
