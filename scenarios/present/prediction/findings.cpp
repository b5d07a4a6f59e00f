#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/text.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/common/skip.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/present/prediction/caveats.hpp"
#include "scenarios/present/prediction/prediction.hpp"
#include "scenarios/studies/winners.hpp"

namespace tutti::scenarios {
namespace {

using Findings = std::vector<std::string>;

// Ratios this close to 1 are called equal.
constexpr double noticeable = 1.02;
// Past this many settings, sentences about each would bury the answer.
constexpr std::size_t max_settings_described = 3;

std::string with(const Grids& grids, const Grid& grid) {
  return grids.size() == 1 ? "" : fmt::format(" with {}", name_in_sentence(*grid.setting));
}

std::string at(const Grid& grid, const Win& win) {
  return grid.study->collective == Collective::barrier ? "" : " at " + to_string(win.at->size);
}

std::string winner_finding(const Grids& grids, const Grid& grid) {
  const std::vector<Win> wins = wins_of(grid);
  if (wins.empty()) return "";
  if (wins.size() == 1) {
    const Win& win = wins.front();
    return fmt::format("{} {}{}{}{}: {}.", grid.algorithms[win.algorithm],
                       grid.algorithms.size() == 1 ? "takes" : "is fastest", at(grid, win),
                       with(grids, grid), caveats_of(grid, winning_ranges(wins).front()),
                       time_text(*win.outcome().prediction));
  }
  if (grid.algorithms.size() == 1) {
    return fmt::format("{} takes from {}{} to {}{}{}.", grid.algorithms.front(),
                       to_string(wins.front().seconds()), at(grid, wins.front()),
                       to_string(wins.back().seconds()), at(grid, wins.back()), with(grids, grid));
  }
  std::vector<std::string> ranges;
  for (const WinningRange& range : winning_ranges(wins)) {
    ranges.push_back(fmt::format("{} {} {}{}", grid.algorithms[range.algorithm],
                                 range.first == range.last ? "at" : "from",
                                 range_text(range.first, range.last), caveats_of(grid, range)));
  }
  return fmt::format("The fastest{} is {}.", with(grids, grid), detail::listed(ranges));
}

// `adds up to 8% (1 MiB: 15.8 ms → 17 ms)`. It is one of `sizes` changes.
std::string effect_of(const TimeChange& change, std::size_t sizes) {
  const double ratio = change.ratio();
  const std::string_view up_to = sizes > 1 ? "up to " : "";
  const std::string amount = ratio < 1   ? fmt::format("saves {}{}", up_to, percent(1 - ratio))
                             : ratio < 2 ? fmt::format("adds {}{}", up_to, percent(ratio - 1))
                                         : fmt::format("takes {}{} as long", up_to, times(ratio));
  return fmt::format("{} ({}{} → {})", amount, sizes > 1 ? to_string(change.size) + ": " : "",
                     to_string(change.before), to_string(change.after));
}

// The largest gain and the largest loss.
std::string effects_of(const std::vector<TimeChange>& changes) {
  if (changes.empty()) return "";
  const auto [least, most] = std::ranges::minmax(changes, {}, &TimeChange::ratio);
  std::vector<std::string> effects;
  if (least.ratio() <= 1 / noticeable) effects.push_back(effect_of(least, changes.size()));
  if (most.ratio() >= noticeable) effects.push_back(effect_of(most, changes.size()));
  return effects.empty() ? "is within 2%" : detail::listed(effects);
}

std::string hierarchy_effect(const Grid& grid) { return effects_of(changes_by_hierarchy(grid)); }

std::string comparison_finding(const Grid& grid, const Grid& base) {
  const std::vector<TimeChange> changes = changes_between(base, grid);
  if (changes.empty()) return "";
  const bool several = grid.algorithms.size() > 1;
  std::string text = fmt::format("Compared with {}, {} {}{}.", name_in_sentence(*base.setting),
                                 name_in_sentence(*grid.setting), effects_of(changes),
                                 several ? ", if each uses its best algorithm" : "");
  const std::optional<AlgorithmChange> worst = largest_slowdown(base, grid);
  const double usual = std::max(1.0, std::ranges::max(changes, {}, &TimeChange::ratio).ratio());
  if (!several || !worst || worst->change.ratio() <= noticeable * usual) return text;
  return text + fmt::format(" For {}, which suffers most, it {}.",
                            grid.algorithms[worst->algorithm],
                            effect_of(worst->change, changes.size()));
}

std::string hierarchy_finding(const Grids& grids) {
  const std::string first = hierarchy_effect(grids.front());
  const bool alike =
      std::ranges::all_of(grids, [&](const Grid& grid) { return hierarchy_effect(grid) == first; });
  std::string effects = alike ? first : "";
  for (const Grid& grid : grids) {
    const bool told =
        grids.size() <= max_settings_described || &grid == &grids.front() || &grid == &grids.back();
    const std::string effect = hierarchy_effect(grid);
    if (!alike && told && !effect.empty())
      effects += (effects.empty() ? "" : "; ") + effect + with(grids, grid);
  }
  return effects.empty()
             ? ""
             : fmt::format("Compared with the best flat algorithm, hierarchical {}.", effects);
}

std::string limit_finding(const Grids& grids, const Grid& grid) {
  const std::vector<Win> wins = wins_of(grid);
  if (wins.empty() || wins.back().seconds().value == 0) return "";
  const Win& win = wins.back();
  const Prediction& result = *win.outcome().prediction;
  const Dominant dominant = dominant_of(result);
  std::string text =
      fmt::format("{}{}{} ", grid.algorithms[win.algorithm], at(grid, win), with(grids, grid));
  if (win.at->lower_bound.value > 0) {
    text +=
        fmt::format("takes {} the lower bound and ", times(result.seconds / win.at->lower_bound));
  }
  text +=
      fmt::format("spends {} of its time on {}.", percent(dominant.share), name_of(dominant.part));
  if (result.bottleneck.busy.value == 0) return text;

  Row levels;
  for (const auto& [level, bytes] : result.bytes_by_level) {
    levels.push_back({level, Bytes{static_cast<std::uint64_t>(bytes)}});
  }
  return text + fmt::format(" Busiest: {} ({} of the time). Bytes by level: {}.",
                            name_of(result.bottleneck),
                            percent(result.bottleneck.busy / result.seconds), to_text(levels));
}

}  // namespace

Findings winners_of(const Grids& grids) {
  Findings findings;
  const std::size_t told = grids.size() <= max_settings_described ? grids.size() : 1;
  for (std::size_t i = 0; i < told; ++i) findings.push_back(winner_finding(grids, grids[i]));
  std::erase(findings, "");
  return findings;
}

Findings findings_of(const Grids& grids) {
  Findings findings;
  for (std::size_t i = 1; i < grids.size(); ++i) {
    findings.push_back(comparison_finding(grids[i], baseline_of(grids, grids[i])));
  }
  findings.push_back(hierarchy_finding(grids));
  findings.push_back(limit_finding(grids, grids.front()));
  findings.push_back(estimates_finding(grids));
  std::erase(findings, "");
  return findings;
}

Findings warnings_of(const Grids& grids) {
  constexpr double rounding = 1e-4;
  Findings warnings;
  std::vector<std::string> named;
  for (const Grid& grid : grids) {
    for (const SizeResult& at : grid.sizes) {
      for (const AlgorithmResult& algorithm : at.algorithms) {
        const std::optional<Prediction>& result = algorithm.prediction;
        if (!result ||
            (1 + rounding + result->error_estimate) * result->seconds >= at.lower_bound ||
            std::ranges::count(named, algorithm.name) > 0)
          continue;
        named.push_back(algorithm.name);
        warnings.push_back(
            fmt::format("warning: {} takes {} at {}, which beats the lower bound of {}. It "
                        "probably leaves out work: run tutti verify",
                        algorithm.name, to_string(result->seconds), to_string(at.size),
                        to_string(at.lower_bound)));
      }
    }
  }
  return warnings;
}

Findings skips_of(const Grids& grids) {
  Findings skips;
  for (const Grid& grid : grids) {
    for (std::size_t i = 0; i < grid.algorithms.size(); ++i) {
      std::vector<const SizeResult*> skipped;
      for (const SizeResult& size : grid.sizes) {
        if (size.algorithms[i].skip) skipped.push_back(&size);
      }
      if (skipped.empty()) continue;
      const std::string sizes = skipped.size() == grid.sizes.size()
                                    ? ""
                                    : (skipped.size() == 1 ? " at " : " from ") +
                                          range_text(skipped.front()->size, skipped.back()->size);
      const std::string variant =
          grid.setting->variant.name.empty() ? "" : " with " + grid.setting->variant.name;
      detail::add_once(skips, fmt::format("Skipped {}{}{}: {}.", grid.algorithms[i], sizes, variant,
                                          reason_of(*skipped.back()->algorithms[i].skip)));
    }
  }
  return skips;
}

}  // namespace tutti::scenarios
