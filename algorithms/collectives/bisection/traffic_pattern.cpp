#include <fmt/core.h>

#include <array>
#include <limits>
#include <tutti/error.hpp>
#include <tutti/traffic_pattern.hpp>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"

namespace tutti {
namespace {

constexpr auto kind_names = std::to_array<std::string_view>({"two-way", "one-way", "stride"});

}  // namespace

TrafficPattern parse_traffic_pattern(std::string_view text) {
  const std::vector<std::string_view> parts = detail::split(text, ':');
  const auto kind =
      static_cast<TrafficPattern::Kind>(detail::index_of_name("pattern", parts[0], kind_names));
  if (parts.size() != (kind == TrafficPattern::Kind::stride ? 2U : 1U)) {
    throw InputError(fmt::format("pattern '{}': write two-way, one-way or stride:N", text));
  }
  if (kind != TrafficPattern::Kind::stride) return {kind};
  const std::uint64_t stride = detail::parse_count(parts[1]);
  if (stride > std::numeric_limits<Rank>::max()) {
    throw InputError(fmt::format("pattern '{}': the stride is too large", text));
  }
  return {kind, static_cast<Rank>(stride)};
}

std::string to_string(TrafficPattern pattern) {
  if (pattern.kind == TrafficPattern::Kind::stride) return fmt::format("stride:{}", pattern.stride);
  return std::string{kind_names[static_cast<std::size_t>(pattern.kind)]};
}

}  // namespace tutti
