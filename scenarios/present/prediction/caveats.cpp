#include "scenarios/present/prediction/caveats.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/text.hpp"
#include "scenarios/present/common/skip.hpp"
#include "scenarios/present/format/words.hpp"

namespace tutti::scenarios {
namespace {

std::string estimates_note(const Grids& grids) {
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
      : results == errors.size()
          ? "These times are estimates"
          : fmt::format("{} of {} times {}", errors.size(), results,
                        errors.size() == 1 ? "is an estimate" : "are estimates");
  return fmt::format("{}. {}", subject, sampling_error_note(std::ranges::max(errors)));
}

// ` from 2 MiB to 16 MiB with spines=2`
std::string skipped_cases(const Grid& grid, const std::vector<const SizeResult*>& skipped) {
  const std::string& variant = grid.setting->variant.name;
  std::string text;
  if (skipped.size() < grid.sizes.size())
    text = " " + at_sizes(skipped.front()->size, skipped.back()->size);
  return variant.empty() ? text : text + " with " + variant;
}

}  // namespace

std::string time_text(const Prediction& prediction) {
  const std::string time = to_string(prediction.seconds);
  return prediction.exact ? time : time + " " + error_text(prediction.error_estimate);
}

std::string winner_text(const Grid& grid, const WinningRange& range) {
  const auto names = [&](const std::vector<std::size_t>& algorithms) {
    std::vector<std::string> all;
    for (const std::size_t i : algorithms) all.push_back(grid.algorithms[i]);
    return detail::listed(all);
  };
  std::vector<std::string> caveats;
  if (!range.chosen.empty()) caveats.push_back(range.chosen);
  if (!range.ties.empty()) caveats.push_back("tied with " + names(range.ties));
  if (!range.left_out.empty()) caveats.push_back(names(range.left_out) + " left out");
  const std::string& name = grid.algorithms[range.algorithm];
  return caveats.empty() ? name : fmt::format("{} ({})", name, detail::joined(caveats, "; "));
}

std::vector<std::string> notes_of(const Grids& grids) {
  std::vector<std::string> notes{estimates_note(grids)};
  std::ranges::move(skips_of(grids), std::back_inserter(notes));
  std::erase(notes, "");
  return notes;
}

std::vector<std::string> skips_of(const Grids& grids) {
  struct Skipped {
    std::string algorithm;
    std::string reason;
    std::vector<std::string> cases{};
    std::size_t whole_grids = 0;  // in which it was skipped at every size
  };
  std::vector<Skipped> all;
  for (const Grid& grid : grids) {
    for (std::size_t i = 0; i < grid.algorithms.size(); ++i) {
      std::vector<const SizeResult*> skipped;
      for (const SizeResult& size : grid.sizes) {
        if (size.algorithms[i].skip) skipped.push_back(&size);
      }
      if (skipped.empty()) continue;
      const Skipped skip{grid.algorithms[i], reason_of(*skipped.back()->algorithms[i].skip)};
      auto same = std::ranges::find_if(all, [&](const Skipped& other) {
        return other.algorithm == skip.algorithm && other.reason == skip.reason;
      });
      if (same == all.end()) same = all.insert(all.end(), skip);
      detail::add_once(same->cases, skipped_cases(grid, skipped));
      if (skipped.size() == grid.sizes.size()) ++same->whole_grids;
    }
  }
  std::vector<std::string> skips;
  for (const auto& [algorithm, reason, cases, whole_grids] : all) {
    const bool everywhere = grids.size() > 1 && whole_grids == grids.size();
    skips.push_back(fmt::format("Skipped {}{}: {}.", algorithm,
                                everywhere ? "" : detail::joined(cases, ";"), reason));
  }
  return skips;
}

std::vector<std::string> warnings_of(const Grids& grids) {
  constexpr double rounding = 1e-4;
  std::vector<std::string> warnings;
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
            fmt::format("warning: {} takes {} at {}, which beats the lower bound of {}. The "
                        "algorithm probably leaves out work; check it with 'tutti verify'",
                        algorithm.name, to_string(result->seconds), to_string(at.size),
                        to_string(at.lower_bound)));
      }
    }
  }
  return warnings;
}

}  // namespace tutti::scenarios
