#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/text.hpp"
#include "scenarios/present/common/contrasts.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/present/prediction/caveats.hpp"
#include "scenarios/present/prediction/prediction.hpp"
#include "scenarios/present/prediction/standings.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::size_t max_comparisons = 3;

std::string with(const Grids& grids, const Grid& grid) {
  return grids.size() == 1 ? "" : " with " + name_in_sentence(*grid.setting);
}

std::string at(const Grid& grid, Bytes size) {
  return grid.sizes.size() == 1 ? "" : " at " + to_string(size);
}

// `15.8 ms → 17 ms at 1 MiB`
std::string times_text(const Grid& grid, const TimeChange& change) {
  return fmt::format("{} → {}{}", to_string(change.before.seconds()),
                     to_string(change.after.seconds()), at(grid, change.size()));
}

// `host0->leaf0 is busy 85% of the time`
std::string busy_text(const Prediction& result) {
  return fmt::format("{} is busy {} of the time", name_of(result.bottleneck),
                     percent(result.bottleneck.busy / result.seconds));
}

// The largest loss and the largest gain, the larger first.
std::vector<TimeChange> extremes_of(std::vector<TimeChange> changes) {
  std::erase_if(changes, [](const TimeChange& change) { return !change.is_noticeable(); });
  if (changes.empty()) return {};
  const auto [gain, loss] = std::ranges::minmax(changes, {}, &TimeChange::ratio);
  if (gain.ratio() > 1) return {loss};
  if (loss.ratio() < 1) return {gain};
  return gain.ratio() * loss.ratio() < 1 ? std::vector{gain, loss} : std::vector{loss, gain};
}

// Names the bottleneck of a slower case, if it is a new one and is busy most of the time.
std::string new_bottleneck_text(const TimeChange& change) {
  const Prediction& result = *change.after.outcome().prediction;
  const bool is_new = result.bottleneck.name != change.before.outcome().prediction->bottleneck.name;
  if (change.ratio() < 1 || !is_new || result.bottleneck.busy < 0.75 * result.seconds) return "";
  return fmt::format(" In that case, {}.", busy_text(result));
}

Contrast contrast_of(const Grid& grid, const Grid& base, const std::vector<TimeChange>& changes) {
  Contrast contrast{name_in_sentence(*grid.setting), name_in_sentence(*base.setting), "", 1,
                    std::ranges::max(changes, {}, &TimeChange::noise).noise()};
  const std::vector<TimeChange> extremes = extremes_of(changes);
  if (extremes.empty()) return contrast;
  const TimeChange& change = extremes.front();
  contrast.ratio = change.ratio();
  std::string figures = times_text(grid, change);
  if (grid.setting->ranks() != base.setting->ranks()) {
    figures += fmt::format(", on {} instead of {}", detail::counted(grid.setting->ranks(), "rank"),
                           detail::with_commas(base.setting->ranks()));
  }
  if (change.before.algorithm != change.after.algorithm) {
    figures += fmt::format(", where {} replaces {}", grid.algorithms[change.after.algorithm],
                           grid.algorithms[change.before.algorithm]);
  }
  contrast.sentence =
      fmt::format("{} {} {} ({}).", contrast.subject,
                  comparison_of(change.ratio(), changes.size() > 1), contrast.baseline, figures);
  contrast.sentence +=
      extremes.size() == 1
          ? new_bottleneck_text(change)
          : fmt::format(" It is {} at {} ({} → {}).", change.ratio() < 1 ? "slower" : "faster",
                        to_string(extremes.back().size()),
                        to_string(extremes.back().before.seconds()),
                        to_string(extremes.back().after.seconds()));
  return contrast;
}

std::vector<std::string> comparison_findings(const Grids& grids) {
  std::vector<Contrast> contrasts;
  for (std::size_t i = 1; i < grids.size(); ++i) {
    const Grid& base = baseline_of(grids, grids[i]);
    const std::vector<TimeChange> changes = changes_between(base, grids[i]);
    if (!changes.empty()) contrasts.push_back(contrast_of(grids[i], base, changes));
  }
  std::vector<std::string> findings = findings_of(contrasts, max_comparisons);
  if (!findings.empty() && grids.front().algorithms.size() > 1)
    findings.front().insert(0, "Using the fastest algorithm for each, ");
  return findings;
}

// A good algorithm that a change hurts far more than it hurts the fastest.
std::string sensitivity_finding(const Grids& grids) {
  constexpr double far_more = 1.1;
  std::string finding;
  double worst = 1;
  for (std::size_t i = 1; i < grids.size(); ++i) {
    const Grid& base = baseline_of(grids, grids[i]);
    const std::optional<TimeChange> change = largest_slowdown(base, grids[i]);
    if (!change || change->ratio() <= worst) continue;
    const TimeChange of_fastest{ranking_at(*change->before.at).front(),
                                ranking_at(*change->after.at).front()};
    if (change->ratio() < far_more * std::max(1.0, of_fastest.ratio())) continue;
    worst = change->ratio();
    finding = fmt::format("{} suffers most: with {} it {} with {} ({}).",
                          base.algorithms[change->after.algorithm],
                          name_in_sentence(*grids[i].setting), comparison_of(worst),
                          name_in_sentence(*base.setting), times_text(base, *change));
  }
  return finding;
}

std::string hierarchy_finding(const Grids& grids) {
  std::vector<TimeChange> changes;
  for (const Grid& grid : grids)
    std::ranges::move(changes_by_hierarchy(grid), std::back_inserter(changes));
  if (changes.empty()) return "";
  std::vector<TimeChange> extremes = extremes_of(changes);
  if (extremes.empty()) return "hierarchical and the best flat algorithm are about as fast.";
  const auto figures = [&](const TimeChange& change) {
    const Grid& grid = *std::ranges::find_if(grids, [&](const Grid& each) {
      return std::ranges::any_of(each.sizes,
                                 [&](const auto& at) { return &at == change.after.at; });
    });
    return times_text(grid, change) + with(grids, grid);
  };
  std::ranges::sort(extremes, {}, &TimeChange::ratio);
  std::string text = fmt::format("hierarchical {} the best flat algorithm ({}).",
                                 comparison_of(extremes.front().ratio(), changes.size() > 1),
                                 figures(extremes[0]));
  if (extremes.size() == 1) return text;
  return text + fmt::format(" At worst it is {} slower ({}).", percent(extremes.back().ratio() - 1),
                            figures(extremes.back()));
}

std::string cause_text(const Prediction& result) {
  const Dominant dominant = dominant_of(result);
  const std::string share = percent(dominant.share);
  switch (dominant.part) {
    case Dominant::Part::latency:
      return fmt::format("Latency and per-message overhead take {} of the time.", share);
    case Dominant::Part::reduction:
      return fmt::format("Local reductions and copies take {} of the time.", share);
    case Dominant::Part::straggling:
      return fmt::format("Waiting for late ranks takes {} of the time.", share);
    case Dominant::Part::bandwidth: break;
  }
  if (result.bottleneck.busy.value == 0)
    return fmt::format("Transferring data takes {} of the time.", share);
  return fmt::format("The main cost is bandwidth: {}.", busy_text(result));
}

std::string limit_finding(const Grids& grids) {
  const Grid& grid = grids.front();
  const std::vector<Win> wins = wins_of(grid);
  if (wins.empty()) return "";
  const Win& win = wins.back();
  const Prediction& result = *win.outcome().prediction;
  std::string text = fmt::format("{} takes {}{}{}", grid.algorithms[win.algorithm],
                                 time_text(result), at(grid, win.at->size), with(grids, grid));
  if (result.seconds.value == 0) return text + '.';
  if (win.at->lower_bound.value > 0)
    text += fmt::format(", {} the lower bound", times(result.seconds / win.at->lower_bound));
  return text + ". " + cause_text(result);
}

}  // namespace

std::string headline_of(const Grids& grids) {
  const Grid& grid = grids.front();
  const std::vector<Win> wins = wins_of(grid);
  if (wins.empty() || grid.algorithms.size() == 1) return "";
  const auto has_same_winner = [&](const Grid& other) {
    const std::vector<Win> its_wins = wins_of(other);
    const std::vector<WinningRange> ranges = winning_ranges(other, its_wins);
    return ranges.size() == 1 &&
           winner_text(other, ranges.front()) == grid.algorithms[wins.front().algorithm];
  };
  if (grids.size() > 1 && std::ranges::all_of(grids, has_same_winner))
    return grid.algorithms[wins.front().algorithm] + " is the fastest in every case.";
  std::vector<std::string> winners;
  for (const WinningRange& range : winning_ranges(grid, wins)) {
    winners.push_back(winner_text(grid, range));
    if (grid.sizes.size() != 1) winners.back() += " " + at_sizes(range.first, range.last);
  }
  return fmt::format("The fastest algorithm{} is {}{}.", with(grids, grid), detail::listed(winners),
                     wins.size() == 1 ? ": " + time_text(*wins.front().outcome().prediction) : "");
}

std::vector<std::string> findings_of(const Grids& grids) {
  std::vector<std::string> findings = comparison_findings(grids);
  const std::string standings =
      standings_finding(grids.front(), grids.size() > 1 ? name_in_sentence(*grids[0].setting) : "");
  findings.push_back(standings);
  findings.push_back(sensitivity_finding(grids));
  findings.push_back(hierarchy_finding(grids));
  findings.push_back(limit_finding(grids));
  std::erase(findings, "");
  // The headline counts as one, unless that would take the place that the standings need.
  const bool counts_headline = grids.front().algorithms.size() > 1 && standings.empty();
  const std::size_t room = max_findings - (counts_headline ? 1 : 0);
  findings.resize(std::min(findings.size(), room));
  return findings;
}

}  // namespace tutti::scenarios
