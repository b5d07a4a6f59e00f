#include "sim/topology/kinds/kind.hpp"

#include <fmt/core.h>

#include "algorithms/support/text.hpp"

namespace tutti::topology {

std::uint32_t count_of(const yaml::Node& keys, std::string_view key) {
  return static_cast<std::uint32_t>(keys.at(key).count(1, most_hosts));
}

std::vector<std::uint32_t> factors_of(const yaml::Node& node) {
  constexpr std::size_t most_factors = 12;
  std::vector<std::uint32_t> factors;
  for (const yaml::Node& item : node.items()) {
    std::string text = detail::to_lower(item.text());
    for (const std::string_view times : {"×", "*"}) {
      for (std::size_t at = 0; (at = text.find(times, at)) != std::string::npos;) {
        text.replace(at, times.size(), times.size() == 1 ? "x" : "x ");
      }
    }
    for (const std::string_view piece : detail::split(text, 'x')) {
      const std::uint64_t factor =
          item.as([&](std::string_view) { return detail::parse_count(piece); });
      if (factor == 0 || factor > most_hosts) {
        item.fail(fmt::format("{} is not from 1 to the limit of {}", factor, most_hosts));
      }
      factors.push_back(static_cast<std::uint32_t>(factor));
    }
  }
  if (factors.empty() || factors.size() > most_factors) {
    node.fail(fmt::format("give from 1 to {} numbers, as in 8x8x4", most_factors));
  }
  return factors;
}

void check_size(const yaml::Node& keys, double hosts, double switches, double cables) {
  try {
    check_size(hosts, switches, cables);
  } catch (const InputError& error) {
    keys.fail(error.what());
  }
}

}  // namespace tutti::topology
