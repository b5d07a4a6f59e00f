#include "algorithms/selection/candidates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <tutti/registry.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/runtime/selector.hpp"
#include "algorithms/runtime/side_table.hpp"
#include "algorithms/selection/shifts.hpp"

namespace tutti::selection {
namespace {

// Below a few packets, a message's cost is in what no flow model sees.
constexpr std::uint64_t min_segment = 4 << 10;
constexpr std::uint64_t max_segment = 64 << 20;
constexpr std::size_t max_number = 32;
constexpr std::size_t max_variants = 64;

using StatedPricings = detail::SideTable<Pricing>;

// Totals do not say who talks to whom, or what overlaps. So the messages are taken to be of one
// length, between any two ranks, and one after another; and news takes log₂p rounds to spread.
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

// On a few ranks, many algorithms send the same messages. These take the fewest instructions to do
// so.
bool is_lean(const Algorithm* algorithm) {
  constexpr auto names = std::to_array<std::string_view>(
      {"recursive-doubling", "recursive-halving", "rabenseifner", "binomial", "linear"});
  return std::ranges::count(names, algorithm->name) > 0;
}

void add_candidates(const Algorithm& algorithm, std::vector<Candidate>& candidates) {
  const Traits traits = algorithm.traits;
  if (!traits.same_bits_on_every_rank || !traits.same_bits_in_every_run) return;
  const Pricing pricing = pricing_of(algorithm);
  if (pricing.estimate == estimate_from_totals || pricing.is_composed())
    return candidates.push_back({Choice{algorithm}, pricing});
  const auto segment = std::ranges::find_if(algorithm.parameters, is_segment);
  for (const std::string& settings : variants_of(algorithm)) {
    Candidate& candidate = candidates.emplace_back(Candidate{Choice{algorithm, settings}, pricing});
    if (segment == algorithm.parameters.end()) continue;
    for (Bytes size{max_segment}; size.value >= std::max(min_segment, segment->minimum);
         size.value /= 2) {
      candidate.by_segment.push_back(
          {size, Choice{algorithm, with_setting(settings, "segment", detail::exactly(size))}});
    }
  }
}

}  // namespace

Algorithm with_estimate(EstimateFunction estimate, SpellOut spell_out, Algorithm algorithm) {
  StatedPricings::add(algorithm, {estimate, spell_out});
  return algorithm;
}

Pricing pricing_of(const Algorithm& algorithm) {
  const Pricing stated = StatedPricings::find(algorithm);
  return stated.estimate != nullptr ? stated : Pricing{estimate_from_totals};
}

std::vector<std::string> other_values(const Parameter& parameter) {
  std::vector<std::string> values = parameter.words;
  for (std::size_t number = 1; parameter.kind == Parameter::Kind::number && number <= max_number;
       number *= 2) {
    if (number >= parameter.minimum) values.push_back(std::to_string(number));
  }
  std::erase(values, parameter.default_value);
  return values;
}

const std::vector<Candidate>& candidates_for(Collective collective) {
  // Calls in flight point into a list, so one that a plug-in has outdated is kept too.
  static auto& lists = *new std::map<std::pair<Collective, std::size_t>, std::vector<Candidate>>;
  static std::mutex mutex;
  const std::pair key{collective, detail::registered_algorithms()};
  const std::scoped_lock lock{mutex};
  if (const auto known = lists.find(key); known != lists.end()) return known->second;
  std::vector<Candidate> candidates;
  std::vector<const Algorithm*> algorithms = algorithms_for(collective);
  std::ranges::stable_partition(algorithms, is_lean);
  for (const Algorithm* algorithm : algorithms) add_candidates(*algorithm, candidates);
  return lists[key] = std::move(candidates);
}

}  // namespace tutti::selection

tutti::Algorithm tutti::with_estimate(EstimateFunction estimate, Algorithm algorithm) {
  return selection::with_estimate(estimate, nullptr, std::move(algorithm));
}
