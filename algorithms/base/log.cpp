#include "algorithms/base/log.hpp"

#include <array>

#include "algorithms/base/place.hpp"
#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"

namespace tutti::detail {

LogLevel log_level() {
  static constexpr auto names =
      std::to_array<std::string_view>({"quiet", "summary", "info", "debug"});
  const std::string name = variable("TUTTI_LOG").value_or("quiet");
  return static_cast<LogLevel>(
      at_place("TUTTI_LOG", [&] { return index_of_name("level", name, names); }));
}

}  // namespace tutti::detail
