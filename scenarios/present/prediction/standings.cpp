#include "scenarios/present/prediction/standings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tutti/registry.hpp>

#include "algorithms/base/text.hpp"
#include "scenarios/present/common/contrasts.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/studies/comparisons.hpp"
#include "sim/predict/algorithm_request.hpp"

namespace tutti::scenarios {
namespace {

bool is_loaded(const Grid& grid, std::size_t algorithm) {
  const sim::AlgorithmRequest request =
      sim::parse_algorithm(grid.study->collective, grid.algorithms[algorithm]);
  const auto* choice = std::get_if<Choice>(&request);
  return choice != nullptr && !detail::is_built_in(choice->algorithm());
}

// From the fastest algorithm to this one, at each size where this one has a time.
std::vector<TimeChange> lags_of(const std::vector<Win>& wins, std::size_t algorithm) {
  std::vector<TimeChange> lags;
  for (const Win& win : wins) {
    const Win entry{win.at, algorithm};
    if (entry.outcome().prediction && win.seconds().value > 0) lags.push_back({win, entry});
  }
  return lags;
}

bool is_behind(const TimeChange& lag) { return lag.ratio() > 1 && lag.is_noticeable(); }

// `at 8 B and from 1 MiB to 4 MiB`: the sizes at which the algorithm is not behind.
std::string leading_sizes(const std::vector<TimeChange>& lags) {
  std::vector<std::string> ranges;
  for (std::size_t last = 0; last < lags.size(); ++last) {
    if (is_behind(lags[last])) continue;
    const std::size_t first = last;
    while (last + 1 < lags.size() && !is_behind(lags[last + 1]) &&
           lags[last + 1].after.at == lags[last].after.at + 1)
      ++last;
    ranges.push_back(at_sizes(lags[first].after.at->size, lags[last].after.at->size));
  }
  return detail::listed(ranges);
}

// `takes 12% longer than ring`
std::string lag_comparison(const Grid& grid, const TimeChange& lag) {
  return fmt::format("{} {}", comparison_of(lag.ratio()), grid.algorithms[lag.before.algorithm]);
}

std::string standing_over_sizes(const Grid& grid, const std::vector<TimeChange>& lags) {
  const std::string& name = grid.algorithms[lags.front().after.algorithm];
  const auto at_its_size = [&](const TimeChange& lag) {
    return fmt::format("{} (at {})", lag_comparison(grid, lag), to_string(lag.after.at->size));
  };
  const auto [best, worst] = std::ranges::minmax(lags, {}, &TimeChange::ratio);
  const std::string leads = leading_sizes(lags);
  if (leads.empty()) {
    std::string text = fmt::format("{} never wins: at best it {}", name, at_its_size(best));
    if (lags.size() == 1) return text;
    return fmt::format("{}, and at worst it {}", text, at_its_size(worst));
  }
  const bool wins_outright = std::ranges::all_of(lags, [](const TimeChange& lag) {
    return is_behind(lag) || lag.before.algorithm == lag.after.algorithm;
  });
  std::string text = fmt::format("{} {} {}", name, wins_outright ? "wins" : "wins or ties", leads);
  if (!is_behind(worst)) return text;
  return fmt::format("{}, but at worst it {}", text, at_its_size(worst));
}

// `ring 1.00× to 14.2×`
std::string lag_range(const Grid& grid, const std::vector<TimeChange>& lags) {
  const auto [best, worst] = std::ranges::minmax(lags, {}, &TimeChange::ratio);
  const std::string least = times(best.ratio());
  const std::string most = times(worst.ratio());
  return fmt::format("{} {}{}", grid.algorithms[best.after.algorithm], least,
                     least == most ? "" : " to " + most);
}

}  // namespace

bool is_asked_for(const Grid& grid, std::size_t algorithm) {
  const Collective collective = grid.study->collective;
  const auto is_all = [](const std::string& item) { return detail::to_lower(item) == "all"; };
  const auto names_it = [&](const std::string& item) {
    return !is_all(item) &&
           sim::text_of(sim::parse_algorithm(collective, item)) == grid.algorithms[algorithm];
  };
  // A sweep may have changed the names, so they are compared only where `all` adds others.
  const std::vector<std::string>& items = grid.study->algorithms;
  return std::ranges::none_of(items, is_all) || std::ranges::any_of(items, names_it) ||
         is_loaded(grid, algorithm);
}

std::string standings_finding(const Grid& grid, const std::string& setting) {
  // Of a longer list, built-in algorithms get a ratio each and not a sentence.
  constexpr std::size_t max_sentences = 3;
  if (grid.algorithms.size() == 1) return "";
  const std::vector<Win> wins = wins_of(grid);
  std::vector<std::vector<TimeChange>> asked_for;
  for (std::size_t i = 0; i < grid.algorithms.size(); ++i) {
    if (auto lags = lags_of(wins, i); !lags.empty() && is_asked_for(grid, i))
      asked_for.push_back(std::move(lags));
  }
  std::ranges::stable_sort(asked_for, {}, [](const std::vector<TimeChange>& lags) {
    return std::ranges::min(lags, {}, &TimeChange::ratio).ratio();
  });
  std::vector<std::string> sentences;
  std::vector<std::string> ratios;
  for (const std::vector<TimeChange>& lags : asked_for) {
    if (wins.size() > 1 &&
        (asked_for.size() <= max_sentences || is_loaded(grid, lags.front().after.algorithm))) {
      sentences.push_back(standing_over_sizes(grid, lags));
    } else {
      ratios.push_back(lag_range(grid, lags));
    }
  }
  if (!ratios.empty()) {
    sentences.push_back(fmt::format(
        "{} relative to the fastest algorithm{} are: {}",
        sentences.empty() && !setting.empty() ? "times" : "Times",
        wins.size() > 1 ? " at each size" : " (" + grid.algorithms[wins[0].algorithm] + ")",
        detail::joined(ratios)));
  }
  if (sentences.empty()) return "";
  return fmt::format("{}{}.", setting.empty() ? "" : "With " + setting + ", ",
                     detail::joined(sentences, ". "));
}

}  // namespace tutti::scenarios
