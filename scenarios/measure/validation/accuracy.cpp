#include "scenarios/measure/validation/accuracy.hpp"

#include <algorithm>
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

}  // namespace

ErrorSummary summarise_errors(std::span<const Comparison> cases) {
  ErrorSummary accuracy{.contests = contests_of(cases)};
  const bool some_count = std::ranges::any_of(cases, &Comparison::counted);
  std::vector<double> errors;
  for (const Comparison& comparison : cases) {
    if (some_count && !comparison.counted) continue;
    errors.push_back(std::abs(comparison.error()));
    accuracy.mean_error += errors.back();
    accuracy.bias += comparison.error();
    if (accuracy.worst == nullptr || errors.back() > std::abs(accuracy.worst->error()))
      accuracy.worst = &comparison;
  }
  accuracy.counted = errors.size();
  accuracy.mean_error /= static_cast<double>(errors.size());
  accuracy.bias /= static_cast<double>(errors.size());
  std::ranges::sort(errors);
  accuracy.median_error = (errors[(errors.size() - 1) / 2] + errors[errors.size() / 2]) / 2;
  for (const Contest& contest : accuracy.contests) {
    if (contest.loss() == 0) ++accuracy.won;
    accuracy.worst_loss = std::max(accuracy.worst_loss, contest.loss());
  }
  return accuracy;
}

}  // namespace tutti::scenarios
