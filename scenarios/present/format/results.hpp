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

/// Replaces control characters, so that names from files cannot send commands to the terminal.
std::string printable(std::string_view text);

/// Whether the format shows a page's notes. With the other formats, they go to standard error.
inline bool is_for_people(Format format) {
  return format == Format::table || format == Format::markdown;
}

std::string render(const Results& results, Format format);

/// On one line. Infinite numbers become null.
std::string to_json(const Value& value);

}  // namespace tutti::scenarios
