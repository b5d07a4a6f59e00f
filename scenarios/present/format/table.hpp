// Text for a terminal.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "scenarios/present/format/row.hpp"

namespace tutti::scenarios {

inline constexpr std::size_t line_width = 100;

/// Columns of numbers are aligned to the right.
struct Table {
  std::vector<std::string> titles;
  std::vector<std::vector<std::string>> lines{};
};

/// The named fields of each row, rounded for people. A field that no row has is left out.
Table table_of(const std::vector<Row>& rows, const std::vector<std::string>& fields);

/// A quantity, its error and a ratio, as in `17 ms`, `±0.4%` and `1.25×`. Each may be empty.
using CellParts = std::array<std::string, 3>;
/// The parts of each line's cell in this column. Empty unless the column has an error, and no
/// prose.
std::vector<CellParts> parts_of_cells(const Table& table, std::size_t column);

bool holds_numbers(const Table& table, std::size_t column);

/// Indented by two spaces. Empty titles give no heading.
std::string to_text(const Table& table);

/// Breaks a paragraph into lines. The first starts with `lead`, and the others are indented as far.
std::string wrapped(std::string_view paragraph, std::string_view lead = "");

/// The columns that UTF-8 text takes.
std::size_t width_of(std::string_view text);

}  // namespace tutti::scenarios
