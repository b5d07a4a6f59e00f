#include <fmt/core.h>

#include <algorithm>

#include "scenarios/output/words.hpp"
#include "scenarios/prediction/answers.hpp"
#include "scenarios/prediction/winners.hpp"
#include "sim/topology/topology.hpp"

namespace tutti::scenarios {
namespace {

using Findings = std::vector<std::string>;

// Ratios this close to 1 are called equal.
constexpr double noticeable = 1.02;
// Past this many settings, sentences about each would bury the answer.
constexpr std::size_t most_told_apart = 3;

std::string with(const std::vector<Grid>& grids, const Grid& grid) {
  return grids.size() == 1 ? "" : fmt::format(" with {}", name_in_sentence(*grid.setting));
}

std::string at(const Grid& grid, const Win& win) {
  return grid.study->collective == Collective::barrier ? "" : " at " + to_string(win.at->size);
}

std::string winner_finding(const std::vector<Grid>& grids, const Grid& grid) {
  const std::vector<Win> wins = wins_of(grid);
  if (wins.empty()) return "";
  if (wins.size() == 1) {
    const Win& win = wins.front();
    return fmt::format("{} {}{}{}: {}.", grid.algorithms[win.algorithm],
                       grid.algorithms.size() == 1 ? "takes" : "is fastest", at(grid, win),
                       with(grids, grid), to_string(win.seconds()));
  }
  if (grid.algorithms.size() == 1) {
    return fmt::format("{} takes from {}{} to {}{}{}.", grid.algorithms.front(),
                       to_string(wins.front().seconds()), at(grid, wins.front()),
                       to_string(wins.back().seconds()), at(grid, wins.back()), with(grids, grid));
  }
  std::vector<std::string> reigns;
  for (const Reign& reign : reigns_of(wins)) {
    reigns.push_back(fmt::format("{} {} {}", grid.algorithms[reign.algorithm],
                                 reign.first == reign.last ? "at" : "from",
                                 range_text(reign.first, reign.last)));
  }
  return fmt::format("The fastest{} is {}.", with(grids, grid), listed(reigns));
}

/// A time over another, at one size.
struct Ratio {
  double value = 1;
  Bytes size;
  std::string algorithm{};
};

std::string where(const Ratio& ratio, const std::vector<Ratio>& all) {
  return all.size() == 1 ? "" : fmt::format(" ({})", to_string(ratio.size));
}

// `up to 1.47× as fast (8 KiB) and up to 1.2× as slow (1 MiB)`
std::string extremes_of(const std::vector<Ratio>& ratios) {
  const auto [least, most] = std::ranges::minmax(ratios, {}, &Ratio::value);
  const std::string_view up_to = ratios.size() > 1 ? "up to " : "";
  std::vector<std::string> effects;
  if (least.value <= 1 / noticeable) {
    effects.push_back(
        fmt::format("{}{} as fast{}", up_to, times(1 / least.value), where(least, ratios)));
  }
  if (most.value >= noticeable) {
    effects.push_back(fmt::format("{}{} as slow{}", up_to, times(most.value), where(most, ratios)));
  }
  return effects.empty() ? "within 2%" : listed(effects);
}

std::string hierarchy_effect(const Grid& grid) {
  std::vector<Ratio> ratios;
  for (const auto& [size, gain] : hierarchy_gains(grid)) ratios.push_back({1 / gain, size});
  return ratios.empty() ? "" : extremes_of(ratios);
}

std::string hierarchy_finding(const std::vector<Grid>& grids) {
  const std::string first = hierarchy_effect(grids.front());
  const bool alike =
      std::ranges::all_of(grids, [&](const Grid& grid) { return hierarchy_effect(grid) == first; });
  std::string effects = alike ? first : "";
  for (const Grid& grid : grids) {
    const bool told =
        grids.size() <= most_told_apart || &grid == &grids.front() || &grid == &grids.back();
    const std::string effect = hierarchy_effect(grid);
    if (!alike && told && !effect.empty())
      effects += (effects.empty() ? "" : "; ") + effect + with(grids, grid);
  }
  return effects.empty()
             ? ""
             : fmt::format("Against the best flat algorithm, hierarchical is {}.", effects);
}

std::vector<Ratio> ratios_of_winners(const Grid& grid, const Grid& base) {
  std::vector<Ratio> ratios;
  const std::vector<Win> base_wins = wins_of(base);
  for (const Win& win : wins_of(grid)) {
    const Win* other = win_at(base_wins, win.at->asked);
    if (other == nullptr || other->seconds().value == 0) continue;
    ratios.push_back({win.seconds() / other->seconds(), win.at->asked, ""});
  }
  return ratios;
}

Ratio hardest_hit(const Grid& grid, const Grid& base) {
  Ratio worst;
  for (const SizeOutcomes& here : grid.sizes) {
    const auto there = std::ranges::find(base.sizes, here.asked, &SizeOutcomes::asked);
    for (std::size_t i = 0; there != base.sizes.end() && i < here.outcomes.size(); ++i) {
      if (!here.outcomes[i].result || !there->outcomes[i].result) continue;
      const double ratio = here.outcomes[i].result->seconds / there->outcomes[i].result->seconds;
      if (ratio > worst.value) worst = {ratio, here.asked, grid.algorithms[i]};
    }
  }
  return worst;
}

std::string comparison_finding(const Grid& grid, const Grid& base) {
  const std::vector<Ratio> ratios = ratios_of_winners(grid, base);
  if (ratios.empty()) return "";
  const bool several = grid.algorithms.size() > 1;
  std::string text = fmt::format("Against {}, {} is {}{}", name_in_sentence(*base.setting),
                                 name_in_sentence(*grid.setting), extremes_of(ratios),
                                 several ? " if each uses its best algorithm" : "");
  const Ratio worst = hardest_hit(grid, base);
  if (several &&
      worst.value > noticeable * std::max(1.0, std::ranges::max(ratios, {}, &Ratio::value).value)) {
    text += fmt::format("; {} suffers most, {}{}", worst.algorithm, times(worst.value),
                        where(worst, ratios));
  }
  return text + ".";
}

std::string limit_finding(const std::vector<Grid>& grids, const Grid& grid) {
  const std::vector<Win> wins = wins_of(grid);
  if (wins.empty() || wins.back().seconds().value == 0) return "";
  const Win& win = wins.back();
  const Explanation& result = *win.outcome().result;
  const Dominant dominant = dominant_of(result);
  std::string text =
      fmt::format("{}{}{} ", grid.algorithms[win.algorithm], at(grid, win), with(grids, grid));
  if (win.at->lower_bound.value > 0) {
    text +=
        fmt::format("takes {} the lower bound and ", times(result.seconds / win.at->lower_bound));
  }
  text += fmt::format("spends {} of its time on {}.", percent(dominant.share), dominant.name);
  if (result.bottleneck.busy.value == 0) return text;

  const Cluster& cluster = grid.setting->cluster;
  Row levels;
  for (std::size_t level = 0; level < win.outcome().bytes_by_level.size(); ++level) {
    const Bytes bytes{static_cast<std::uint64_t>(win.outcome().bytes_by_level[level])};
    levels.push_back({cluster.topology().level_names[level], bytes});
  }
  return text + fmt::format(" Busiest: {} ({} of the time). Bytes by level: {}.",
                            name_of(result.bottleneck, cluster),
                            percent(result.bottleneck.busy / result.seconds), to_text(levels));
}

// A variant is compared with the first variant, and a placement with its variant's first.
const Grid& base_of(const std::vector<Grid>& grids, const Grid& grid) {
  const Grid& sibling = *std::ranges::find(
      grids, grid.setting->variant, [](const Grid& other) { return other.setting->variant; });
  return &sibling == &grid ? grids.front() : sibling;
}

}  // namespace

std::vector<HierarchyGain> hierarchy_gains(const Grid& grid) {
  std::vector<HierarchyGain> gains;
  for (const Win& win : wins_of(grid)) {
    std::optional<Seconds> flat;
    std::optional<Seconds> hierarchical;
    for (std::size_t i = 0; i < grid.algorithms.size(); ++i) {
      const Outcome& outcome = win.at->outcomes[i];
      if (!outcome.result || !outcome.chosen.empty()) continue;
      const Choice choice{grid.study->collective, grid.algorithms[i]};
      auto& best = choice.algorithm().name.starts_with("hierarchical") ? hierarchical : flat;
      best = std::min(best.value_or(outcome.result->seconds), outcome.result->seconds);
    }
    if (flat && hierarchical && hierarchical->value > 0) {
      gains.push_back({win.at->size, *flat / *hierarchical});
    }
  }
  return gains;
}

Findings winners_of(const std::vector<Grid>& grids) {
  Findings findings;
  const std::size_t told = grids.size() <= most_told_apart ? grids.size() : 1;
  for (std::size_t i = 0; i < told; ++i) findings.push_back(winner_finding(grids, grids[i]));
  std::erase(findings, "");
  return findings;
}

Findings findings_of(const std::vector<Grid>& grids) {
  Findings findings;
  for (std::size_t i = 1; i < grids.size(); ++i) {
    findings.push_back(comparison_finding(grids[i], base_of(grids, grids[i])));
  }
  findings.push_back(hierarchy_finding(grids));
  findings.push_back(limit_finding(grids, grids.front()));
  std::erase(findings, "");
  return findings;
}

Findings skips_of(const std::vector<Grid>& grids) {
  Findings skips;
  for (const Grid& grid : grids) {
    for (std::size_t i = 0; i < grid.algorithms.size(); ++i) {
      std::vector<const SizeOutcomes*> skipped;
      for (const SizeOutcomes& size : grid.sizes) {
        if (!size.outcomes[i].skipped.empty()) skipped.push_back(&size);
      }
      if (skipped.empty()) continue;
      const std::string sizes = skipped.size() == grid.sizes.size()
                                    ? ""
                                    : (skipped.size() == 1 ? " at " : " from ") +
                                          range_text(skipped.front()->size, skipped.back()->size);
      const std::string variant =
          grid.setting->variant.empty() ? "" : " with " + grid.setting->variant;
      add_once(skips, fmt::format("Skipped {}{}{}: {}.", grid.algorithms[i], sizes, variant,
                                  skipped.back()->outcomes[i].skipped));
    }
  }
  return skips;
}

}  // namespace tutti::scenarios
