#include "scenarios/present/common/contrasts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "algorithms/base/text.hpp"
#include "scenarios/present/format/words.hpp"

namespace tutti::scenarios {
namespace {

std::string equals_finding(const std::vector<Contrast>& equals) {
  constexpr std::size_t max_named = 4;
  constexpr double max_noise_of_equals = 0.05;
  std::vector<std::string> subjects;
  for (const Contrast& each : equals) subjects.push_back(each.subject);
  const std::string& baseline = equals.front().baseline;
  const double noise = std::ranges::max(equals, {}, &Contrast::noise).noise;
  if (subjects.size() > max_named ||
      std::ranges::count(equals, baseline, &Contrast::baseline) < std::ssize(equals))
    return fmt::format("{} changes make no difference, within {}.", equals.size(), percent(noise));
  if (noise > max_noise_of_equals) {
    return fmt::format(
        "{} cannot be told apart from {}: the difference is below the uncertainty of {}.",
        detail::listed(subjects), baseline, percent(noise));
  }
  return fmt::format("{} {} as fast as {}, within {}.", detail::listed(subjects),
                     subjects.size() > 1 ? "are" : "is", baseline, percent(noise));
}

}  // namespace

std::vector<std::string> findings_of(std::vector<Contrast> contrasts, std::size_t limit) {
  std::ranges::stable_sort(contrasts, std::greater{}, [](const Contrast& each) {
    return each.sentence.empty() ? 0 : std::abs(std::log(each.ratio));
  });
  const auto first_equal = std::ranges::find(contrasts, "", &Contrast::sentence);
  const std::vector<Contrast> equals{first_equal, contrasts.end()};
  contrasts.erase(first_equal, contrasts.end());
  if (contrasts.size() > limit) {
    const auto gain = std::ranges::min_element(contrasts, {}, &Contrast::ratio);
    const auto last = contrasts.begin() + static_cast<std::ptrdiff_t>(limit) - 1;
    if (gain->ratio < 1 && gain > last) std::iter_swap(gain, last);
    contrasts.resize(limit);
  }
  std::vector<std::string> findings;
  for (const Contrast& each : contrasts) findings.push_back(each.sentence);
  if (!equals.empty() && findings.size() < limit) findings.push_back(equals_finding(equals));
  return findings;
}

std::string comparison_of(double time_ratio, bool is_extreme) {
  const std::string_view up_to = is_extreme ? "up to " : "";
  if (time_ratio >= 1.995) return fmt::format("takes {}{} as long as", up_to, times(time_ratio));
  if (time_ratio >= 1) return fmt::format("takes {}{} longer than", up_to, percent(time_ratio - 1));
  if (time_ratio > 0.5)
    return fmt::format("takes {}{} less time than", up_to, percent(1 - time_ratio));
  return fmt::format("is {}{} as fast as", up_to, times(1 / time_ratio));
}

}  // namespace tutti::scenarios
