#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <tutti/error.hpp>
#include <tutti/registry.hpp>

#include "algorithms/base/spelling.hpp"
#include "algorithms/runtime/selector.hpp"

namespace tutti {

namespace catalogue {
#define TUTTI_ALGORITHM(entry) Algorithm entry();
#include "algorithms/collectives/catalogue.inc"
#undef TUTTI_ALGORITHM
}  // namespace catalogue

namespace {

std::deque<Algorithm>& registry() {
  static std::deque<Algorithm> algorithms{
#define TUTTI_ALGORITHM(entry) catalogue::entry(),
#include "algorithms/collectives/catalogue.inc"
#undef TUTTI_ALGORITHM
  };
  return algorithms;
}

constexpr std::ptrdiff_t built_in_count = 0
#define TUTTI_ALGORITHM(entry) +1  // NOLINT(bugprone-macro-parentheses)
#include "algorithms/collectives/catalogue.inc"
#undef TUTTI_ALGORITHM
    ;

// Release 0.1 left these names to its users, whose algorithms therefore take their place.
constexpr auto later_names =
    std::to_array<std::string_view>({"bucket", "multi-ring", "multi-tree", "rail-aligned"});

bool is_replaced(const Algorithm& algorithm) {
  return std::any_of(registry().begin() + built_in_count, registry().end(),
                     [&](const Algorithm& own) {
                       return own.collective == algorithm.collective &&
                              own.name == algorithm.name && detail::yields_name(algorithm);
                     });
}

bool is_valid_name(std::string_view name) {
  return !name.empty() && name != "auto" && name != "all" && std::ranges::all_of(name, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-';
  });
}

}  // namespace

std::size_t detail::registered_algorithms() { return registry().size(); }

bool detail::is_built_in(const Algorithm& algorithm) {
  const auto last = registry().begin() + built_in_count;
  return std::any_of(registry().begin(), last,
                     [&](const Algorithm& each) { return &each == &algorithm; });
}

bool detail::yields_name(const Algorithm& algorithm) {
  const bool is_direct_alltoall =
      algorithm.collective == Collective::alltoall && algorithm.name == "direct";
  return (is_direct_alltoall || std::ranges::count(later_names, algorithm.name) > 0) &&
         is_built_in(algorithm);
}

std::vector<const Algorithm*> algorithms_for(Collective collective) {
  std::vector<const Algorithm*> found;
  for (const Algorithm& algorithm : registry()) {
    if (algorithm.collective == collective && !is_replaced(algorithm)) found.push_back(&algorithm);
  }
  return found;
}

const Algorithm& find_algorithm(Collective collective, std::string_view name) {
  const std::vector<const Algorithm*> candidates = algorithms_for(collective);
  std::vector<std::string_view> names;
  names.reserve(candidates.size());
  for (const Algorithm* algorithm : candidates) names.push_back(algorithm->name);
  const std::string what = fmt::format("{} algorithm", name_of(collective));
  return *candidates[detail::index_of_name(what, name, names)];
}

void register_algorithm(Algorithm algorithm) {
  if (!is_valid_name(algorithm.name)) {
    throw InputError(fmt::format(
        "'{}' cannot name an algorithm: use lower-case letters, digits and hyphens, and neither "
        "'auto' nor 'all'",
        algorithm.name));
  }
  if (algorithm.run == nullptr) {
    throw InputError(fmt::format("algorithm '{}' has no function to run", algorithm.name));
  }
  for (const Algorithm* known : algorithms_for(algorithm.collective)) {
    if (known->name == algorithm.name && !detail::yields_name(*known)) {
      throw InputError(fmt::format("{} already has an algorithm named '{}'",
                                   name_of(algorithm.collective), algorithm.name));
    }
  }
  registry().push_back(std::move(algorithm));
}

}  // namespace tutti
