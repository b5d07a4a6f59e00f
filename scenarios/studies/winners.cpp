#include "scenarios/studies/winners.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tutti/algorithm.hpp>

#include "scenarios/studies/prediction.hpp"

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

bool one_chose_the_other(const Grid& grid, const Win& before, const Win& after) {
  return std::ranges::any_of(std::array{before.at, after.at}, [&](const SizeResult* at) {
    const AlgorithmResult& one = at->algorithms[before.algorithm];
    const AlgorithmResult& other = at->algorithms[after.algorithm];
    return one.prediction && other.prediction && !(one.chosen.empty() && other.chosen.empty()) &&
           algorithm_run(grid, one) == algorithm_run(grid, other);
  });
}

// Whether two times are closer than the sum of their error estimates. Exact times have none.
bool are_tied(const Prediction& one, const Prediction& other) {
  const Seconds errors =
      (one.error_estimate * one.seconds) + (other.error_estimate * other.seconds);
  return std::abs((one.seconds - other.seconds).value) < errors.value;
}

}  // namespace

std::vector<std::size_t> ties_of(const Win& entry) {
  std::vector<std::size_t> ties;
  for (std::size_t i = 0; i < entry.at->algorithms.size(); ++i) {
    const AlgorithmResult& other = entry.at->algorithms[i];
    if (other.prediction && what_runs(other) != what_runs(entry.outcome()) &&
        are_tied(*other.prediction, *entry.outcome().prediction)) {
      ties.push_back(i);
    }
  }
  return ties;
}

std::vector<std::size_t> left_out_at(const SizeResult& at) {
  std::vector<std::size_t> left_out;
  for (std::size_t i = 0; i < at.algorithms.size(); ++i) {
    const std::optional<Skip>& skip = at.algorithms[i].skip;
    if (skip && skip->cause != Skip::Cause::refused) left_out.push_back(i);
  }
  return left_out;
}

std::vector<Win> ranking_at(const SizeResult& at) {
  std::vector<Win> entrants;
  for (std::size_t i = 0; i < at.algorithms.size(); ++i) {
    if (at.algorithms[i].prediction) entrants.push_back({&at, i});
  }
  // Compared as floats, so that rounding errors do not reorder equal times.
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
    if (entrants.empty()) continue;
    Win win = std::ranges::min(entrants, {}, handicapped);
    if (!wins.empty() && std::ranges::count(ties_of(win), wins.back().algorithm) > 0) {
      win.algorithm = wins.back().algorithm;
    }
    wins.push_back(win);
  }
  return wins;
}

const Win* win_at(const std::vector<Win>& wins, Bytes requested) {
  const auto found =
      std::ranges::find(wins, requested, [](const Win& win) { return win.at->requested; });
  return found == wins.end() ? nullptr : &*found;
}

std::string algorithm_run(const Grid& grid, const AlgorithmResult& result) {
  return Choice{grid.study->collective, result.chosen.empty() ? result.name : result.chosen}
      .algorithm()
      .name;
}

std::vector<WinningRange> winning_ranges(const Grid& grid, const std::vector<Win>& wins) {
  std::vector<WinningRange> ranges;
  for (std::size_t i = 0; i < wins.size(); ++i) {
    const Bytes size = wins[i].at->size;
    const AlgorithmResult& outcome = wins[i].outcome();
    WinningRange next{.algorithm = wins[i].algorithm,
                      .chosen = outcome.chosen.empty() ? "" : algorithm_run(grid, outcome),
                      .first = size,
                      .last = size,
                      .crossover = {},
                      .ties = ties_of(wins[i]),
                      .left_out = left_out_at(*wins[i].at)};
    if (i > 0 && next.algorithm != ranges.back().algorithm) {
      if (!one_chose_the_other(grid, wins[i - 1], wins[i]))
        next.crossover = crossover(wins[i - 1], wins[i]);
    } else if (i > 0 && next.chosen == ranges.back().chosen && next.ties == ranges.back().ties &&
               next.left_out == ranges.back().left_out) {
      ranges.back().last = size;
      continue;
    }
    ranges.push_back(std::move(next));
  }
  return ranges;
}

}  // namespace tutti::scenarios
