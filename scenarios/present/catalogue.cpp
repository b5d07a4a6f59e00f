#include "scenarios/present/catalogue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tutti/registry.hpp>

#include "scenarios/present/format/table.hpp"

namespace tutti::scenarios {
namespace {

Row algorithm_row(const Algorithm& algorithm) {
  Row parameters;
  for (const Parameter& parameter : algorithm.parameters) {
    parameters.push_back({parameter.name, parameter.default_value});
  }
  return {{"collective", name_of(algorithm.collective)},
          {"algorithm", algorithm.name},
          {"keeps_order", algorithm.traits.keeps_order},
          {"reproducible", algorithm.traits.reproducible},
          {"same_bits_on_every_rank", algorithm.traits.same_bits_on_every_rank},
          {"same_bits_in_every_run", algorithm.traits.same_bits_in_every_run},
          {"summary", algorithm.summary},
          {"cost", algorithm.formula},
          {"parameters", parameters}};
}

std::string traits_of(const Algorithm& algorithm) {
  if (!reduces(algorithm.collective)) return "";
  List traits;
  if (algorithm.traits.keeps_order) traits.emplace_back("keeps operand order");
  if (algorithm.traits.reproducible) traits.emplace_back("reproducible");
  if (!algorithm.traits.same_bits_on_every_rank) traits.emplace_back("bits differ between ranks");
  if (!algorithm.traits.same_bits_in_every_run) traits.emplace_back("bits differ between runs");
  return to_text(traits);
}

std::string describe(const Algorithm& algorithm, std::size_t name_width) {
  std::string text =
      wrapped(algorithm.summary, fmt::format("  {:<{}}  ", algorithm.name, name_width));
  const auto add = [&](std::string_view label, const std::string& line) {
    if (!line.empty())
      text += wrapped(line, fmt::format("  {:<{}}    {}: ", "", name_width, label));
  };
  add("cost", algorithm.formula);
  add("traits", traits_of(algorithm));
  for (const Parameter& parameter : algorithm.parameters) {
    add(parameter.name, fmt::format("{} (default: {})", parameter.help, parameter.default_value));
  }
  return text;
}

}  // namespace

Results list_algorithms(const std::vector<Collective>& collectives) {
  Results results;
  for (const Collective collective : collectives) {
    const std::vector<const Algorithm*> algorithms = algorithms_for(collective);
    std::size_t name_width = 0;
    for (const Algorithm* entry : algorithms) name_width = std::max(name_width, entry->name.size());
    results.text += fmt::format("{}\n", name_of(collective));
    for (const Algorithm* algorithm : algorithms) {
      results.rows.push_back(algorithm_row(*algorithm));
      results.text += describe(*algorithm, name_width);
    }
    results.text += '\n';
  }
  results.text +=
      "p is the number of ranks, n the bytes of the whole vector, α the latency and β the time per "
      "byte\n";
  return results;
}

}  // namespace tutti::scenarios
