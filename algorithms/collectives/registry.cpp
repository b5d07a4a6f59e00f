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
#define TUTTI_ALGORITHM_0_1(entry) Algorithm entry();
#include "algorithms/collectives/catalogue.inc"
#undef TUTTI_ALGORITHM
#undef TUTTI_ALGORITHM_0_1
}  // namespace catalogue

namespace {

struct Registered {
  Algorithm algorithm;
  bool is_built_in = false;
  bool yields_name = false;
  bool is_replaced = false;  // it stays, because choices may point to it
};

std::deque<Registered>& registry() {
  static std::deque<Registered> entries{
#define TUTTI_ALGORITHM(entry) \
  {.algorithm = catalogue::entry(), .is_built_in = true, .yields_name = true},
#define TUTTI_ALGORITHM_0_1(entry) {.algorithm = catalogue::entry(), .is_built_in = true},
#include "algorithms/collectives/catalogue.inc"
#undef TUTTI_ALGORITHM
#undef TUTTI_ALGORITHM_0_1
  };
  return entries;
}

bool has_mark(const Algorithm& algorithm, bool Registered::* mark) {
  return std::ranges::any_of(registry(), [&](const Registered& each) {
    return &each.algorithm == &algorithm && each.*mark;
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
  return has_mark(algorithm, &Registered::is_built_in);
}

bool detail::yields_name(const Algorithm& algorithm) {
  return has_mark(algorithm, &Registered::yields_name);
}

std::vector<const Algorithm*> algorithms_for(Collective collective) {
  std::vector<const Algorithm*> found;
  for (const Registered& each : registry()) {
    if (each.algorithm.collective == collective && !each.is_replaced)
      found.push_back(&each.algorithm);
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
  for (Registered& known : registry()) {
    if (known.algorithm.collective != algorithm.collective ||
        known.algorithm.name != algorithm.name)
      continue;
    if (!known.yields_name) {
      throw InputError(fmt::format("{} already has an algorithm named '{}'",
                                   name_of(algorithm.collective), algorithm.name));
    }
    known.is_replaced = true;
  }
  registry().push_back({std::move(algorithm)});
}

}  // namespace tutti
