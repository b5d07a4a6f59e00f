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

Accuracy accuracy_of(std::span<const Comparison> cases) {
  Accuracy accuracy{.contests = contests_of(cases)};
  const auto size_of_error = [](const Comparison& comparison) {
    return std::abs(comparison.error());
  };
  for (const Comparison& comparison : cases) {
    accuracy.mean_error += size_of_error(comparison) / static_cast<double>(cases.size());
    accuracy.bias += comparison.error() / static_cast<double>(cases.size());
  }
  accuracy.worst = &*std::ranges::max_element(cases, {}, size_of_error);
  for (const Contest& contest : accuracy.contests) {
    if (contest.loss() == 0) ++accuracy.won;
    accuracy.worst_loss = std::max(accuracy.worst_loss, contest.loss());
  }
  return accuracy;
}

}  // namespace tutti::scenarios
