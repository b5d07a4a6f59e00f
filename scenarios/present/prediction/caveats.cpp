#include "scenarios/present/prediction/caveats.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/text.hpp"
#include "scenarios/present/format/words.hpp"

namespace tutti::scenarios {

std::string time_text(const Prediction& prediction) {
  const std::string time = to_string(prediction.seconds);
  return prediction.exact ? time : time + " " + error_text(prediction.error_estimate);
}

std::string caveats_of(const Grid& grid, const WinningRange& range) {
  const auto names = [&](const std::vector<std::size_t>& algorithms) {
    std::vector<std::string> all;
    for (const std::size_t i : algorithms) all.push_back(grid.algorithms[i]);
    return detail::listed(all);
  };
  std::vector<std::string> caveats;
  if (!range.ties.empty()) caveats.push_back("tied with " + names(range.ties));
  if (!range.left_out.empty()) caveats.push_back(names(range.left_out) + " left out");
  return caveats.empty() ? "" : fmt::format(" ({})", detail::joined(caveats, "; "));
}

std::string estimates_finding(const Grids& grids) {
  std::size_t results = 0;
  std::vector<double> errors;
  for (const Grid& grid : grids) {
    for (const SizeResult& at : grid.sizes) {
      for (const AlgorithmResult& algorithm : at.algorithms) {
        if (!algorithm.prediction) continue;
        ++results;
        if (!algorithm.prediction->exact) errors.push_back(algorithm.prediction->error_estimate);
      }
    }
  }
  if (errors.empty()) return "";
  const std::string subject =
      results == 1 ? "This time is an estimate"
                   : fmt::format("{} of {} times {}", errors.size(), results,
                                 errors.size() == 1 ? "is an estimate" : "are estimates");
  return fmt::format("{}, within about {}. --exact simulates every message at its own time.",
                     subject, error_text(std::ranges::max(errors)));
}

}  // namespace tutti::scenarios
