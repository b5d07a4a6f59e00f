// How much tutti reports about its own work, as TUTTI_LOG sets it.
#pragma once

#include <cstdint>

namespace tutti::detail {

/// Each level includes those before it.
enum class LogLevel : std::uint8_t {
  quiet,
  summary,  ///< totals at the end
  info,     ///< decisions that are made once, such as the transport of a link
  debug,    ///< every call
};

/// Reads TUTTI_LOG each time. Throws InputError, naming the variable, for an unknown level.
LogLevel log_level();

}  // namespace tutti::detail
