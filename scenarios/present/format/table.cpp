#include "scenarios/present/format/table.hpp"

#include <algorithm>
#include <array>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "algorithms/base/text.hpp"

namespace tutti::scenarios {
namespace {

// A number stays with its unit.
std::vector<std::string> unbreakable_words(std::string_view paragraph) {
  std::vector<std::string> words;
  bool after_number = false;
  for (const std::string_view word : detail::split(paragraph, ' ')) {
    if (after_number) {
      words.back().append(" ").append(word);
    } else {
      words.emplace_back(word);
    }
    after_number = !after_number && !word.empty() && word.back() >= '0' && word.back() <= '9';
  }
  return words;
}

// In a column that has a ±, the quantities, the errors and the ratios each line up.
void align_errors(Table& table, std::size_t column) {
  const std::vector<CellParts> cells = parts_of_cells(table, column);
  std::array<std::size_t, 3> widths{};
  for (const CellParts& parts : cells) {
    for (std::size_t i = 0; i < parts.size(); ++i)
      widths[i] = std::max(widths[i], width_of(parts[i]));
  }
  for (std::size_t line = 0; line < cells.size(); ++line) {
    if (column >= table.lines[line].size()) continue;
    std::string& cell = table.lines[line][column];
    cell.clear();
    for (std::size_t i = 0; i < widths.size() && widths[i] > 0; ++i) {
      const std::string& part = cells[line][i];
      cell.append((i > 0 ? 1 : 0) + widths[i] - width_of(part), ' ').append(part);
    }
  }
}

}  // namespace

std::size_t width_of(std::string_view text) {
  // The text is UTF-8 whatever the user's locale is.
  static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const before = uselocale(utf8);
  std::wstring wide(text.size() + 1, L'\0');
  const std::size_t length = std::mbstowcs(wide.data(), std::string{text}.c_str(), wide.size());
  const int width = length < wide.size() ? wcswidth(wide.data(), length) : -1;
  uselocale(before);
  return width >= 0 ? static_cast<std::size_t>(width) : std::min(length, text.size());
}

Table table_of(const std::vector<Row>& rows, const std::vector<std::string>& fields) {
  Table table{.titles = {}, .lines = std::vector<std::vector<std::string>>(rows.size())};
  for (const std::string& name : fields) {
    const auto has_it = [&](const Row& row) { return find_field(row, name) != nullptr; };
    if (std::ranges::none_of(rows, has_it)) continue;
    std::ranges::replace(table.titles.emplace_back(name), '_', ' ');
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Value* value = find_field(rows[i], name);
      table.lines[i].push_back(value == nullptr ? "-" : to_text(*value));
    }
  }
  return table;
}

std::vector<CellParts> parts_of_cells(const Table& table, std::size_t column) {
  std::vector<CellParts> cells;
  bool has_error = false;
  for (const std::vector<std::string>& line : table.lines) {
    CellParts& parts = cells.emplace_back();
    if (column >= line.size()) continue;
    for (const std::string_view word : detail::split(line[column], ' ')) {
      if (word.empty()) continue;
      std::string& part = parts[word.starts_with("±") ? 1 : word.ends_with("×") ? 2 : 0];
      if (&part == parts.data() && !(parts[1] + parts[2]).empty()) return {};  // it is prose
      part.append(part.empty() ? "" : " ").append(word);
    }
    has_error = has_error || !parts[1].empty();
  }
  return has_error ? cells : std::vector<CellParts>{};
}

bool holds_numbers(const Table& table, std::size_t column) {
  constexpr std::size_t max_number_width = 16;
  return std::ranges::all_of(table.lines, [&](const std::vector<std::string>& line) {
    if (column >= line.size() || line[column].empty()) return true;
    return line[column].find_first_of("0123456789+-") == 0 &&
           width_of(line[column]) <= max_number_width &&
           line[column].find(" to ") == std::string::npos;
  });
}

std::string to_text(const Table& unaligned) {
  Table table = unaligned;
  for (std::size_t i = 0; i < table.titles.size(); ++i) align_errors(table, i);
  std::vector<std::size_t> widths;
  const auto measure = [&](const std::vector<std::string>& line) {
    widths.resize(std::max(widths.size(), line.size()));
    for (std::size_t i = 0; i < line.size(); ++i)
      widths[i] = std::max(widths[i], width_of(line[i]));
  };
  measure(table.titles);
  std::ranges::for_each(table.lines, measure);
  std::vector<bool> to_the_right;
  for (std::size_t i = 0; i < widths.size(); ++i)
    to_the_right.push_back(holds_numbers(unaligned, i) || !parts_of_cells(unaligned, i).empty());

  std::string text;
  const auto write = [&](const std::vector<std::string>& line) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string gap(widths[i] - width_of(line[i]), ' ');
      text += "  " + (to_the_right[i] ? gap + line[i] : line[i] + gap);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  };
  if (!table.titles.empty()) write(table.titles);
  std::ranges::for_each(table.lines, write);
  return text;
}

std::string wrapped(std::string_view paragraph, std::string_view lead) {
  const std::size_t indent = width_of(lead);
  std::string text{lead};
  std::size_t column = indent;
  for (const std::string& word : unbreakable_words(paragraph)) {
    if (column > indent && column + 1 + width_of(word) > line_width) {
      text += '\n' + std::string(indent, ' ');
      column = indent;
    } else if (column > indent) {
      text += ' ';
      ++column;
    }
    text += word;
    column += width_of(word);
  }
  return text + '\n';
}

}  // namespace tutti::scenarios
