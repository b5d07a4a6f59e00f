#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <tutti/error.hpp>
#include <tutti/registry.hpp>

#include "algorithms/base/spelling.hpp"

namespace tutti {

namespace catalogue {
#define TUTTI_ALGORITHM(entry) Algorithm entry();
#include "algorithms/collectives/catalogue.inc"
#undef TUTTI_ALGORITHM
}  // namespace catalogue

namespace {

struct Registered {
  Algorithm algorithm;
  bool is_built_in = false;
};

std::deque<Registered>& registry() {
  static std::deque<Registered> entries{
#define TUTTI_ALGORITHM(entry) {catalogue::entry(), true},
#include "algorithms/collectives/catalogue.inc"
#undef TUTTI_ALGORITHM
  };
  return entries;
}

bool is_valid_name(std::string_view name) {
  return !name.empty() && name != "auto" && name != "all" && name != "nccl" &&
         std::ranges::all_of(name, [](char c) {
           return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-';
         });
}

}  // namespace

bool detail::is_built_in(const Algorithm& algorithm) {
  return std::ranges::any_of(registry(), [&](const Registered& each) {
    return &each.algorithm == &algorithm && each.is_built_in;
  });
}

std::vector<const Algorithm*> algorithms_for(Collective collective) {
  std::vector<const Algorithm*> found;
  for (const Registered& each : registry()) {
    if (each.algorithm.collective == collective) found.push_back(&each.algorithm);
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
        "'{}' cannot name an algorithm: use lower-case letters, digits and hyphens, and none of "
        "'all', 'auto' and 'nccl'",
        algorithm.name));
  }
  if (algorithm.run == nullptr) {
    throw InputError(fmt::format("algorithm '{}' has no function to run", algorithm.name));
  }
  for (const Algorithm* known : algorithms_for(algorithm.collective)) {
    if (known->name != algorithm.name) continue;
    throw InputError(fmt::format("{} already has an algorithm named '{}'",
                                 name_of(algorithm.collective), algorithm.name));
  }
  registry().push_back({std::move(algorithm)});
}

}  // namespace tutti
