#include "scenarios/studies/winners.hpp"

#include <algorithm>
#include <cmath>

namespace tutti::scenarios {
namespace {

// Times are nearly linear in the size, so their difference is too.
std::optional<Bytes> crossover(const Win& before, const Win& after) {
  const auto& challenger_before = before.at->algorithms[after.algorithm].prediction;
  const auto& loser_after = after.at->algorithms[before.algorithm].prediction;
  if (!challenger_before || !loser_after) return std::nullopt;
  const Seconds behind = challenger_before->seconds - before.seconds();
  const Seconds ahead = loser_after->seconds - after.seconds();
  if ((behind + ahead).value <= 0) return std::nullopt;
  const double size = std::lerp(static_cast<double>(before.at->size.value),
                                static_cast<double>(after.at->size.value),
                                std::clamp(behind / (behind + ahead), 0.0, 1.0));
  return Bytes{static_cast<std::uint64_t>(size)};
}

}  // namespace

std::vector<Win> ranking_at(const SizeResult& at) {
  std::vector<Win> entrants;
  for (std::size_t i = 0; i < at.algorithms.size(); ++i) {
    if (at.algorithms[i].prediction) entrants.push_back({&at, i});
  }
  // In single precision, rounding does not decide between equals.
  std::ranges::stable_sort(
      entrants, {}, [](const Win& entrant) { return static_cast<float>(entrant.seconds().value); });
  return entrants;
}

std::vector<Win> wins_of(const Grid& grid) {
  constexpr double tie = 1e-6;
  std::vector<Win> wins;
  for (const SizeResult& at : grid.sizes) {
    if (at.size.value == 0 && at.requested.value > 0 && grid.sizes.size() > 1) continue;
    const auto handicapped = [&](const Win& entrant) {
      if (!entrant.outcome().chosen.empty()) return (1 + tie) * entrant.seconds();
      const bool defends = !wins.empty() && wins.back().algorithm == entrant.algorithm;
      return (defends ? 1 - tie : 1) * entrant.seconds();
    };
    const std::vector<Win> entrants = ranking_at(at);
    if (!entrants.empty()) wins.push_back(std::ranges::min(entrants, {}, handicapped));
  }
  return wins;
}

const Win* win_at(const std::vector<Win>& wins, Bytes requested) {
  const auto found =
      std::ranges::find(wins, requested, [](const Win& win) { return win.at->requested; });
  return found == wins.end() ? nullptr : &*found;
}

std::vector<WinningRange> winning_ranges(const std::vector<Win>& wins) {
  std::vector<WinningRange> ranges;
  for (std::size_t i = 0; i < wins.size(); ++i) {
    const Bytes size = wins[i].at->size;
    if (i > 0 && wins[i].algorithm == wins[i - 1].algorithm) {
      ranges.back().last = size;
    } else {
      ranges.push_back(
          {wins[i].algorithm, size, size, i == 0 ? std::nullopt : crossover(wins[i - 1], wins[i])});
    }
  }
  return ranges;
}

}  // namespace tutti::scenarios
