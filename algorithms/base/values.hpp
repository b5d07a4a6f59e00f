// Booleans and ranges, as they are written in flags, files and environment variables.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <tutti/error.hpp>
#include <utility>

#include "algorithms/base/spelling.hpp"

namespace tutti::detail {

/// Reads true, yes, on or 1, and their opposites, in any letter case. Throws InputError.
inline bool parse_bool(std::string_view text) {
  static constexpr auto names =
      std::to_array<std::string_view>({"false", "true", "no", "yes", "off", "on", "0", "1"});
  return index_of_name("truth value", text, names) % 2 == 1;
}

/// The ends of `FIRST..LAST`, each read by `parse`; a single value is both ends. Throws InputError,
/// also if the last is below the first.
template <class Parse>
auto parse_range(std::string_view text, const Parse& parse) {
  const std::size_t dots = text.find("..");
  const auto first = parse(text.substr(0, dots));
  const auto last = dots == std::string_view::npos ? first : parse(text.substr(dots + 2));
  if (last < first) throw InputError("the range '" + std::string{text} + "' runs backwards");
  return std::pair{first, last};
}

}  // namespace tutti::detail
