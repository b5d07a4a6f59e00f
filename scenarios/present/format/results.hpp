// What a command prints.
#pragma once

#include <optional>

#include "scenarios/present/format/page.hpp"

namespace tutti::scenarios {

enum class Format : std::uint8_t { table, json, csv, markdown };
/// Throws InputError.
Format parse_format(std::string_view name);

struct Results {
  std::string text{};  ///< for Format::table, unless there is a page
  Row header{};        ///< JSON fields between `schema` and `rows`, such as `cluster`
  std::vector<Row> rows{};
  std::optional<Page> page{};  ///< without one, Markdown is a table of the rows
};

/// Without control characters: names from files must not steer the terminal.
std::string printable(std::string_view text);

/// Whether it shows a page's notes. Beside the others, they go to standard error.
inline bool is_for_people(Format format) {
  return format == Format::table || format == Format::markdown;
}

std::string render(const Results& results, Format format);

/// On one line. Infinite numbers become null.
std::string to_json(const Value& value);

}  // namespace tutti::scenarios
