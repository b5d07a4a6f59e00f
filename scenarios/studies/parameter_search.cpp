#include "scenarios/studies/parameter_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tutti/registry.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/selection/candidates.hpp"
#include "algorithms/selection/selector.hpp"
#include "scenarios/spec/checks.hpp"
#include "scenarios/studies/runner.hpp"
#include "scenarios/studies/tuning_ranges.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::size_t starts_per_size = 2;
constexpr std::size_t tries_per_round = 6;
constexpr int max_search_rounds = 3;
// An algorithm that takes over twice as long as the best is not worth tuning.
constexpr double hopeless_lag = 2;

bool names_phases(const Parameter& parameter) {
  return parameter.kind == Parameter::Kind::algorithms;
}

// With `alone`, the phases and the segment are left to `auto` again.
std::string with_value(const Choice& choice, const Parameter& changed, const std::string& value,
                       bool alone) {
  std::vector<std::string> settings;
  for (const Parameter& parameter : choice.algorithm().parameters) {
    const bool dropped =
        alone && (names_phases(parameter) || parameter.kind == Parameter::Kind::bytes);
    if (dropped && &parameter != &changed) continue;
    const std::string& word = &parameter == &changed ? value : choice.word(parameter.name);
    if (word != parameter.default_value) settings.push_back(parameter.name + "=" + word);
  }
  return choice.algorithm().name + (settings.empty() ? "" : ":") + detail::joined(settings, ",");
}

std::vector<std::string> other_sizes(const Choice& choice, const Parameter& parameter, Bytes size) {
  constexpr std::uint64_t shortest = 1 << 10;
  const std::uint64_t now = choice.number(parameter.name);
  const std::uint64_t whole = std::bit_ceil(size.value);
  std::vector<std::string> values;
  for (const std::uint64_t bytes :
       now != 0 ? std::array{now / 4, now / 2, 2 * now, 4 * now}
                : std::array{whole / 4, whole / 16, whole / 64, whole / 256}) {
    if (bytes >= std::max(shortest, parameter.minimum) &&
        bytes <= std::min(whole, parameter.maximum))
      values.push_back(detail::exactly({bytes}));
  }
  return values;
}

std::vector<std::string> other_phases(const Choice& choice, const Parameter& parameter) {
  std::vector<std::string> values;
  const std::string& list = choice.word(parameter.name);
  if (list == "auto") return values;
  const std::vector<std::string_view> entries = detail::split(list, '/');
  for (std::size_t i = 0; i < entries.size(); ++i) {
    for (const Algorithm* algorithm : algorithms_for(parse_collective(parameter.name))) {
      if (algorithm->spell_out != nullptr) continue;  // as in the choices of `auto`
      std::vector<std::string> changed(entries.begin(), entries.end());
      changed[i] = algorithm->name;
      values.push_back(detail::joined(changed, "/"));
    }
  }
  return values;
}

// The number of batches is not known in advance, so each gets this share of the remaining progress.
constexpr double batch_portion = 0.25;

// Larger sizes have more segments, and so take longer.
double weight_of(const SizeResult& at) { return std::sqrt(static_cast<double>(at.size.value + 1)); }

// At one size and placement.
class SizeSearch {
 public:
  SizeSearch(const Grid& grid, const Group& group, const SizeResult& at, Stages& batches)
      : grid_(grid), at_(at), batches_(batches), shape_(shape_of(*grid.study, group, at.size)) {
    for (const AlgorithmResult& result : at.algorithms) {
      if (result.prediction)
        times_[result.chosen.empty() ? result.name : result.chosen] = result.prediction->seconds;
    }
  }

  /// Empty if nothing beats what the grid has.
  std::string search() {
    std::vector<std::string> known;
    for (const auto& [text, time] : times_) known.push_back(text);
    std::ranges::stable_sort(known, {}, [&](const std::string& text) { return times_[text]; });
    if (known.empty()) return "";
    std::string best = known.front();
    std::set<const Algorithm*> started;
    for (const std::string& text : known) {
      const Choice choice = choice_of(text);
      const Algorithm& algorithm = choice.algorithm();
      if (started.size() == starts_per_size || times_[text] > hopeless_lag * times_[best]) break;
      if (algorithm.parameters.empty() || !started.insert(&algorithm).second) continue;
      if (const std::string found = descend(text); beats(found, best)) best = found;
    }
    return best == known.front() ? "" : best;
  }

 private:
  Choice choice_of(const std::string& text) const { return {shape_.collective, text}; }

  bool beats(const std::string& one, const std::string& other) const {
    return times_.contains(one) && min_lead * times_.at(one) < times_.at(other);
  }

  std::vector<std::string> neighbours_of(const Choice& choice) const {
    const bool composed = std::ranges::any_of(choice.algorithm().parameters, names_phases);
    std::vector<std::string> texts;
    for (const Parameter& parameter : choice.algorithm().parameters) {
      std::vector<std::string> values = selection::other_values(parameter);
      if (parameter.kind == Parameter::Kind::bytes)
        values = other_sizes(choice, parameter, at_.size);
      if (names_phases(parameter)) values = other_phases(choice, parameter);
      if (!composed) values.push_back(parameter.default_value);
      for (const std::string& value : values) {
        const Choice changed =
            choice_of(with_value(choice, parameter, value, composed && !names_phases(parameter)));
        if (changed.refusal(shape_).empty())
          detail::add_once(texts, selection::spelled_out(changed, shape_));
      }
    }
    std::erase_if(texts, [&](const std::string& text) {
      return text == choice.text() || times_.contains(text);
    });
    return texts;
  }

  std::string descend(std::string text) {
    for (int round = 0; round < max_search_rounds; ++round) {
      std::multimap<Seconds, std::string> promising;
      for (const std::string& each :
           neighbours_of(choice_of(selection::spelled_out(choice_of(text), shape_)))) {
        const auto estimate =
            selection::estimate_of(choice_of(each), selection::Teams::of(*shape_.group), shape_);
        promising.emplace(estimate ? estimate->time : hopeless_lag * times_[text], each);
      }
      CollectiveStudy study = *grid_.study;
      study.sizes = {at_.requested};
      study.algorithms.clear();
      for (const auto& [estimate, each] : promising) {
        if (study.algorithms.size() < tries_per_round) study.algorithms.push_back(each);
      }
      if (study.algorithms.empty()) break;
      const std::string before = text;
      const std::vector<SizeResult> tried =
          predict(*grid_.setting, study, batches_.next(batch_portion));
      for (const AlgorithmResult& result : tried.front().algorithms) {
        if (result.prediction) times_[result.name] = result.prediction->seconds;
        if (beats(result.name, text)) text = result.name;
      }
      if (text == before) break;
    }
    return text;
  }

  const Grid& grid_;
  const SizeResult& at_;
  Stages& batches_;
  Shape shape_;
  std::map<std::string, Seconds> times_;
};

void add_to_grid(Grid& grid, const std::string& text, std::size_t size,
                 const StudyOptions& options) {
  const auto column = std::ranges::find(grid.algorithms, text) - grid.algorithms.begin();
  if (column == std::ssize(grid.algorithms)) {
    grid.algorithms.push_back(text);
    for (SizeResult& at : grid.sizes) at.algorithms.push_back({text});
  }
  CollectiveStudy study = *grid.study;
  study.algorithms = {text};
  study.sizes.clear();
  const std::size_t first = size == 0 ? 0 : size - 1;
  for (std::size_t i = first; i < std::min(size + 2, grid.sizes.size()); ++i)
    study.sizes.push_back(grid.sizes[i].requested);
  for (std::size_t i = first; SizeResult & at : predict(*grid.setting, study, options))
    grid.sizes[i++].algorithms[column] = std::move(at.algorithms.front());
}

}  // namespace

void search_parameters(Grids& grids, const StudyOptions& options) {
  Stages stages{options};
  double left = 0;
  for (const Grid& grid : grids) {
    for (const SizeResult& at : grid.sizes) left += weight_of(at);
  }
  for (const Grid& grid : grids) {
    const Group group = grid.setting->placement().group();
    for (std::size_t size = 0; size < grid.sizes.size(); ++size) {
      if (options.stopped()) return;
      const double weight = weight_of(grid.sizes[size]);
      Stages batches{stages.next(weight / std::exchange(left, left - weight))};
      const std::string found = SizeSearch{grid, group, grid.sizes[size], batches}.search();
      if (found.empty()) continue;
      for (Grid& each : grids) add_to_grid(each, found, size, batches.next(batch_portion));
    }
  }
}

}  // namespace tutti::scenarios
