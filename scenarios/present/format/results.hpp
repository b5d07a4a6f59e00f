// What a command prints.
#pragma once

#include "scenarios/present/format/row.hpp"

namespace tutti::scenarios {

enum class Format : std::uint8_t { table, json, csv };
/// Throws InputError.
Format parse_format(std::string_view name);

struct Results {
  std::string text{};  ///< for Format::table
  Row header{};        ///< JSON fields between `schema` and `rows`, such as `cluster`
  std::vector<Row> rows{};
};

/// Without control characters: names from files must not steer the terminal.
std::string printable(std::string_view text);

std::string render(const Results& results, Format format);

/// On one line. Infinite numbers become null.
std::string to_json(const Value& value);

}  // namespace tutti::scenarios
