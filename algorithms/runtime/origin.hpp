// The source line or label by which errors name an operation.
#pragma once

#include <string>
#include <tutti/channel.hpp>

namespace tutti {

/// The same channel, whose operations the verifier names by `label`, which outlives the call.
Channel labelled(Channel channel, const char* label);

namespace detail {

/// Both are empty except under the verifier.
struct Origin {
  std::source_location caller{};  ///< the last line outside tutti on the way to the operation
  const char* label = nullptr;
};

bool is_in_tutti(std::source_location site);

/// For an operation posted at `site`: `mine.cpp:12`, or `mine.cpp:12, in allgather/ring.cpp:17`.
std::string place_of(const Origin& origin, std::source_location site);

}  // namespace detail
}  // namespace tutti
