#include "scenarios/studies/tuning_ranges.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace tutti::scenarios {
namespace {

constexpr Bytes counts_as_smallest{8};
constexpr Bytes counts_as_largest{64 << 20};
constexpr double never = std::numeric_limits<double>::infinity();

// The predictions for one size, over all placements.
class SizeContest {
 public:
  SizeContest(const std::vector<Grid>& grids, std::size_t size)
      : algorithms_(&grids.front().algorithms) {
    for (const Grid& grid : grids) placements_.push_back(&grid.sizes[size]);
  }

  Bytes size() const { return placements_.front()->size; }

  /// Its time over the fastest algorithm's, in the placement where that is worst.
  double loss_of(const std::string& algorithm) const {
    double worst = 1;
    for (const SizeResult* at : placements_) {
      const double own = seconds_of(*at, algorithm);
      if (own == never) return never;
      for (const AlgorithmResult& rival : at->algorithms) {
        if (rival.prediction && own > 0)
          worst = std::max(worst, own / rival.prediction->seconds.value);
      }
    }
    return worst;
  }

  std::optional<double> gain_of(const std::string& algorithm) const {
    std::optional<double> best;
    for (const SizeResult* at : placements_) {
      const double untuned = seconds_of(*at, "auto");
      const double own = seconds_of(*at, algorithm);
      if (untuned != never && own > 0) best = std::max(best.value_or(0), untuned / own);
    }
    return best;
  }

  /// By how many seconds, over all placements, `first` is slower than `second`.
  double lag(const std::string& first, const std::string& second) const {
    double sum = 0;
    for (const SizeResult* at : placements_)
      sum += seconds_of(*at, first) - seconds_of(*at, second);
    return sum;
  }

  /// Empty if nothing is known to be better than the library's own choice.
  std::string winner(const std::string& holder) const {
    std::vector<std::string> entrants = *algorithms_;
    if (std::erase(entrants, "auto") > 0) {
      if (loss_of("auto") == never) return "";
      for (const SizeResult* at : placements_) entrants.push_back(outcome_of(*at, "auto")->chosen);
    }
    const auto loss = [&](const std::string& algorithm) { return loss_of(algorithm); };
    const std::string best = std::ranges::min(entrants, {}, loss);
    if (loss(best) == never) return "";
    const double lead_needed = std::max(min_lead, 1 + error_of(holder) + error_of(best));
    return loss(holder) <= lead_needed * loss(best) ? holder : best;
  }

 private:
  const AlgorithmResult* outcome_of(const SizeResult& at, const std::string& algorithm) const {
    for (std::size_t i = 0; !algorithm.empty() && i < at.algorithms.size(); ++i) {
      if ((*algorithms_)[i] == algorithm || at.algorithms[i].chosen == algorithm)
        return &at.algorithms[i];
    }
    return nullptr;
  }

  double error_of(const std::string& algorithm) const {
    double largest = 0;
    for (const SizeResult* at : placements_) {
      const AlgorithmResult* outcome = outcome_of(*at, algorithm);
      if (outcome != nullptr && outcome->prediction) {
        largest = std::max(largest, outcome->prediction->error_estimate);
      }
    }
    return largest;
  }

  double seconds_of(const SizeResult& at, const std::string& algorithm) const {
    const AlgorithmResult* outcome = outcome_of(at, algorithm);
    return outcome != nullptr && outcome->prediction ? outcome->prediction->seconds.value : never;
  }

  const std::vector<std::string>* algorithms_;
  std::vector<const SizeResult*> placements_;
};

// Times are nearly linear in the size, so the crossover of two algorithms is interpolated. It is
// then rounded down to a size that is easy to read.
Bytes boundary(const SizeContest& before, const std::string& holder, const SizeContest& after,
               const std::string& winner) {
  const double behind = before.lag(winner, holder);
  const double share = behind / (behind + after.lag(holder, winner));
  const bool known = std::isfinite(share) && share != 0;
  const std::uint64_t low = before.size().value;
  const std::uint64_t high = after.size().value;
  // A margin keeps each predicted size on its side, however another type rounds it.
  auto size =
      static_cast<std::uint64_t>(std::lerp(static_cast<double>(low), static_cast<double>(high),
                                           known ? std::clamp(share, 0.1, 0.9) : 0.5));
  const std::uint64_t unit = std::max<std::uint64_t>(1, std::bit_floor(size) / 8);
  if (size - (size % unit) > low) size -= size % unit;
  return {std::max(size, low + 1)};
}

}  // namespace

RangeTable range_table_of(const std::vector<Grid>& grids) {
  const std::vector<SizeResult>& sizes = grids.front().sizes;
  RangeTable table{grids.front().study->collective, {SizeRange{}}};
  std::vector<SizeRange>& ranges = table.ranges;
  const bool has_sizes = table.collective != Collective::barrier;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const SizeContest contest{grids, i};
    const std::string holder = ranges.back().algorithm;
    const std::string winner = contest.winner(holder);
    if (winner != holder) {
      Bytes from{contest.size() > counts_as_smallest ? contest.size().value / 2 : 0};
      if (i > 0) from = boundary({grids, i - 1}, holder, contest, winner);
      if (from.value == 0) ranges.clear();
      ranges.push_back({from, winner});
    }
    if (winner.empty()) continue;
    SizeRange& range = ranges.back();
    range.worst_loss = std::max(range.worst_loss, contest.loss_of(winner));
    range.best_gain = std::max(range.best_gain, contest.gain_of(winner));
  }
  if (has_sizes && sizes.back().requested < counts_as_largest && !ranges.back().algorithm.empty()) {
    ranges.push_back({Bytes{std::max<std::uint64_t>(1, 2 * sizes.back().requested.value)}});
  }
  return table;
}

}  // namespace tutti::scenarios
