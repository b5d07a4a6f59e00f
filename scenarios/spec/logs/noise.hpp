// Separates a benchmark's tables from what surrounds them in a pasted log: colour codes, the
// prefixes of launchers and log collectors, and other programs' messages.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/formats/importers/source.hpp"

namespace tutti::scenarios {

using LogWords = std::span<const std::string_view>;

/// A table's cell: a number, or `N/A`.
struct LogCell {
  double value = 0;  ///< NaN for `N/A`
  bool has_decimals = false;
};

/// The cells at the start of `words`. A message may follow the last with no blank between.
std::vector<LogCell> leading_cells(LogWords words);

bool is_whole_number(std::string_view word);

/// Whether the words end as a row of OSU or IMB does, whatever they start with.
bool ends_like_row(LogWords words);

/// What stands before each line, such as `[1,0]<stdout>:` or a time stamp. No launcher is known by
/// name: the prefix of one line is the pattern for the others, whose numbers and names may differ.
class LinePrefix {
 public:
  explicit LinePrefix(std::string_view example = "");
  /// The line without it, or all of the line if it starts otherwise.
  std::string removed_from(std::string_view line) const;

 private:
  std::string example_;
};

/// The line without a terminal's escape sequences, such as `\x1b[32m`.
std::string without_escapes(std::string_view line);

/// Reads the tables of one benchmark program. A place is `file:line`.
class TableReader {
 public:
  virtual ~TableReader() = default;
  /// Gets the words after a `#`, and returns whether they are one of this program's headings.
  virtual bool read_heading(LogWords words) = 0;
  /// Gets the other lines up to another program's heading, whether they are rows or not.
  virtual void read_line(LogWords words, const std::string& place) = 0;
  /// Is called after the last line.
  virtual void finish() {}
  /// Whether the log had a table of this program.
  virtual bool found() const = 0;
};

/// Gives each line to the reader whose heading came last, or to the first before any heading.
/// Throws InputError with the place.
void read_tables(const topology::Source& source, std::span<TableReader* const> readers);

}  // namespace tutti::scenarios
