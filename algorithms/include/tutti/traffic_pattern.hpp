#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tutti/slice.hpp>

namespace tutti {

/// Who sends to whom in one round of a bisection study.
struct TrafficPattern {
  enum class Kind : std::uint8_t {
    two_way,  ///< ranks pair up at random, and both send
    one_way,  ///< the same, but only one of a pair sends
    stride,   ///< each rank sends to the one `stride` ahead
  };

  Kind kind = Kind::two_way;
  Rank stride = 0;

  friend auto operator<=>(const TrafficPattern&, const TrafficPattern&) = default;
};

/// From `two-way`, `one-way` or `stride:N`. Throws InputError for any other text.
TrafficPattern parse_traffic_pattern(std::string_view text);
/// The text that parse_traffic_pattern reads back.
std::string to_string(TrafficPattern pattern);

}  // namespace tutti
