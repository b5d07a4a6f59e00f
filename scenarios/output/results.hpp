// What a command prints.
#pragma once

#include "scenarios/output/row.hpp"

namespace tutti::scenarios {

enum class Format : std::uint8_t { table, json, csv };
/// Throws InputError.
Format parse_format(std::string_view name);

struct Results {
  std::string text{};  ///< for Format::table
  Row header{};        ///< JSON fields between `schema` and `rows`, such as `cluster`
  std::vector<Row> rows{};
};

std::string render(const Results& results, Format format);

/// On one line. Infinite numbers become null.
std::string to_json(const Value& value);

/// Writes to standard output at once. Throws Error if the disk is full or the pipe is closed.
void print(std::string_view text);
void print(const Results& results, Format format);

/// A line on standard error, after `tutti: `.
void warn(std::string_view message);

}  // namespace tutti::scenarios
