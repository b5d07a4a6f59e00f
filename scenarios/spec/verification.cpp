#include "scenarios/spec/verification.hpp"

#include <fmt/core.h>

#include <tutti/registry.hpp>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/base/values.hpp"
#include "scenarios/spec/checks.hpp"
#include "scenarios/spec/options.hpp"
#include "verify/automatic.hpp"
#include "verify/cases.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::size_t max_list_length = 10000;
constexpr std::size_t max_samples = 1000000;

// From `1..32,127`.
template <class T>
void declare_list(Flags& flags, std::string name, std::string help, std::vector<T>& into,
                  std::uint64_t least, std::uint64_t most) {
  flags.list(std::move(name), std::move(help), [&into, least, most](const Items& items) {
    for (const std::string_view item : items) {
      const auto [first, last] = detail::parse_range(
          item, [&](std::string_view number) { return parse_count_between(number, least, most); });
      if (into.size() + (last - first) >= max_list_length) {
        throw InputError(
            fmt::format("there are more values than the limit of {}", max_list_length));
      }
      for (std::uint64_t n = first; n <= last; ++n) into.push_back(static_cast<T>(n));
    }
  });
}

Choice choice_of(Collective collective, const std::string& text) {
  return text == "auto" ? Choice{verify::automatic(collective)} : Choice{collective, text};
}

std::vector<Choice> choices_in_all_collectives(const std::vector<std::string>& list) {
  if (std::ranges::any_of(
          list, [](const std::string& item) { return item.find(':') != std::string::npos; })) {
    throw InputError("name a collective to set an algorithm's parameters");
  }
  std::vector<Choice> known;
  std::vector<std::string_view> names{"all", "auto"};
  for (const Collective collective : all_collectives) {
    for (const Algorithm* algorithm : algorithms_for(collective)) {
      known.emplace_back(*algorithm);
      if (std::ranges::count(names, algorithm->name) == 0) names.push_back(algorithm->name);
    }
    known.emplace_back(verify::automatic(collective));
  }
  std::vector<std::string_view> wanted;
  for (const std::string_view name : list) {
    wanted.push_back(names[detail::index_of_name("algorithm", name, names)]);
  }
  std::erase_if(known, [&](const Choice& choice) {
    return std::ranges::none_of(wanted, [&](std::string_view name) {
      return name == "all" ? choice.text() != "auto" : name == choice.text();
    });
  });
  return known;
}

}  // namespace

void declare_scope(Flags& flags, verify::Scope& scope) {
  declare_list(flags, "--ranks",
               "rank counts and ranges, as in 1..8,127 (default: 1..32 and a few up to 135)",
               scope.ranks, 1, verify::max_ranks);
  declare_list(flags, "--counts",
               "elements of the vector, or of one block (default: 0 to billions)", scope.counts, 0,
               verify::max_elements);
  declare_list(flags, "--root", "roots (default: several)", scope.roots, 0, verify::max_ranks);
  flags.list(
      "--hosts",
      "how ranks share hosts: separate, shared, pairs, uneven, cyclic, random (default: all)",
      [&scope](const Items& items) {
        for (const std::string_view name : items) {
          verify::parse_hosts(name);
          scope.hosts.emplace_back(name);
        }
      });
  flags.list("--types",
             "element types or sizes, as in int8,float64,12B (default: 1, 2, 4, 8 and 12 bytes)",
             [&scope](const Items& items) {
               for (const std::string_view item : items)
                 detail::add_once(scope.element_sizes, verify::parse_element_size(item));
             });
  flags.number(
      "--samples",
      fmt::format("random schedules per case, for timing-dependent algorithms (default: {})",
                  scope.samples),
      scope.samples, 1, max_samples);
  declare_seed(flags, scope.seed);
  declare_jobs(flags, scope.jobs);
  declare_distributed(flags, scope.distributed);
}

std::vector<Choice> choices_to_verify(std::optional<Collective> collective,
                                      const std::vector<std::string>& algorithms) {
  refuse_nccl(algorithms);
  if (!collective) return choices_in_all_collectives(algorithms);
  std::vector<Choice> choices;
  for (const std::string& text : algorithms_of({*collective, algorithms})) {
    choices.push_back(choice_of(*collective, text));
  }
  return choices;
}

}  // namespace tutti::scenarios
