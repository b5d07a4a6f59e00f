#include "algorithms/selection/candidates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <tutti/registry.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/selection/shifts.hpp"

namespace tutti::selection {
namespace {

// Below a few packets, a message's time is dominated by costs that the flow model lacks.
constexpr std::uint64_t min_segment = 4 << 10;
constexpr std::uint64_t max_segment = 64 << 20;
constexpr std::size_t max_number = 32;
constexpr std::size_t max_variants = 64;

// Totals do not say who sends to whom, or what overlaps. So the messages are assumed to have one
// length, to go between any two ranks, and to be sent one after another, in at least log₂p rounds.
std::optional<Estimate> estimate_from_totals(const Estimator& on, const Choice& choice) {
  const auto stated = choice.algorithm().cost;
  const Cost cost = stated != nullptr ? stated(on.shape(), choice) : Cost{};
  if (!(cost.messages > 0 && cost.bytes >= 0)) return std::nullopt;
  const double least = std::bit_width(static_cast<unsigned>(on.ranks() - 1));
  const double rounds = std::min(cost.messages, std::max(least, cost.messages / on.ranks()));
  const Collective collective = on.shape().collective;
  const Receipt receipt = reduces(collective) ? Receipt::combines : Receipt::stores;
  return (rounds / sampled_shifts(on.ranks())) *
         on.rounds(shifts_in_turn, cost.bytes / cost.messages, receipt);
}

std::string with_setting(const std::string& settings, std::string_view name,
                         std::string_view value) {
  return fmt::format("{}{}{}={}", settings, settings.empty() ? "" : ",", name, value);
}

bool is_segment(const Parameter& parameter) {
  return parameter.kind == Parameter::Kind::bytes && parameter.name == "segment";
}

std::vector<std::string> variants_of(const Algorithm& algorithm) {
  std::vector<std::string> variants{""};
  for (const Parameter& parameter : algorithm.parameters) {
    const std::size_t without = variants.size();
    for (const std::string& value : other_values(parameter)) {
      for (std::size_t i = 0; i < without && variants.size() < max_variants; ++i)
        variants.push_back(with_setting(variants[i], parameter.name, value));
    }
  }
  return variants;
}

void add_candidates(const Algorithm& algorithm, std::vector<Candidate>& candidates) {
  const Traits traits = algorithm.traits;
  if (!traits.same_bits_on_every_rank || !traits.same_bits_in_every_run || algorithm.schedule)
    return;
  if (algorithm.estimate == nullptr || algorithm.spell_out != nullptr)
    return candidates.push_back({Choice{algorithm}});
  const auto segment = std::ranges::find_if(algorithm.parameters, is_segment);
  for (const std::string& settings : variants_of(algorithm)) {
    Candidate& candidate = candidates.emplace_back(Candidate{Choice{algorithm, settings}});
    if (segment == algorithm.parameters.end()) continue;
    for (Bytes size{max_segment}; size.value >= std::max(min_segment, segment->minimum);
         size.value /= 2) {
      if (size.value > segment->maximum) continue;
      candidate.by_segment.push_back(
          {size, Choice{algorithm, with_setting(settings, "segment", detail::exactly(size))}});
    }
  }
}

}  // namespace

EstimateFunction estimate_function_of(const Algorithm& algorithm) {
  return algorithm.estimate != nullptr ? algorithm.estimate : estimate_from_totals;
}

std::vector<std::string> other_values(const Parameter& parameter) {
  std::vector<std::string> values = parameter.words;
  for (std::size_t number = 1; parameter.kind == Parameter::Kind::number && number <= max_number;
       number *= 2) {
    if (number >= parameter.minimum && number <= parameter.maximum)
      values.push_back(std::to_string(number));
  }
  std::erase(values, parameter.default_value);
  return values;
}

const std::vector<Candidate>& candidates_for(Collective collective) {
  // Calls in flight point into a list, so one that a plug-in has outdated is kept too.
  static auto& lists = *new std::map<std::pair<Collective, std::size_t>, std::vector<Candidate>>;
  static std::mutex mutex;
  std::vector<const Algorithm*> algorithms = algorithms_for(collective);
  const std::pair key{collective, algorithms.size()};
  const std::scoped_lock lock{mutex};
  if (const auto known = lists.find(key); known != lists.end()) return known->second;
  std::vector<Candidate> candidates;
  std::ranges::stable_partition(algorithms,
                                [](const Algorithm* each) { return each->hints.wins_ties; });
  for (const Algorithm* algorithm : algorithms) add_candidates(*algorithm, candidates);
  return lists[key] = std::move(candidates);
}

}  // namespace tutti::selection
