#include "scenarios/present/format/results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "scenarios/present/format/markdown.hpp"

namespace tutti::scenarios {
namespace {

constexpr int schema_version = 1;

// Rows are written as they are walked, because a tree of a million flows would be slow to build.
struct AsJson {
  std::string& out;

  void scalar(const nlohmann::json& value) const {
    out += value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
  void operator()(std::monostate /*nothing*/) const { scalar(nullptr); }

  template <class T>
  void operator()(const T& content) const {
    if constexpr (requires { content.value; }) {
      scalar(content.value);
    } else {
      scalar(content);
    }
  }

  void operator()(const List& list) const {
    out += '[';
    for (const Value& value : list) {
      if (&value != list.data()) out += ", ";
      std::visit(*this, value.content());
    }
    out += ']';
  }

  void operator()(const Row& row) const {
    out += '{';
    for (const Field& field : row) {
      if (&field != row.data()) out += ", ";
      scalar(field.name);
      out += ": ";
      std::visit(*this, field.value.content());
    }
    out += '}';
  }
};

std::string json_of(const Results& results) {
  std::string text = fmt::format("{{\n  \"schema\": {},\n", schema_version);
  for (const Field& field : results.header) {
    text += fmt::format("  {}: {},\n", to_json(field.name), to_json(field.value));
  }
  text += "  \"rows\": [";
  for (const Row& row : results.rows) {
    text += &row == results.rows.data() ? "\n    " : ",\n    ";
    AsJson{text}(row);
  }
  return text + "\n  ]\n}\n";
}

std::string csv_cell(const Value& value) {
  const auto* words = std::get_if<std::string>(&value.content());
  std::string text = words == nullptr ? to_json(value) : *words;
  if (words == nullptr && text == "null") return "";
  // A spreadsheet would run text that starts like a formula.
  if (words != nullptr && text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::vector<std::string> columns_of(const std::vector<Row>& rows) {
  std::vector<std::string> columns;
  for (const Row& row : rows) {
    for (const Field& field : row) detail::add_once(columns, field.name);
  }
  return columns;
}

std::string csv_of(const std::vector<Row>& rows) {
  const std::vector<std::string> columns = columns_of(rows);
  std::string text;
  const auto write_line = [&](const auto& cell_of) {
    for (const std::string& column : columns) {
      text += cell_of(column) + (&column == &columns.back() ? '\n' : ',');
    }
  };
  write_line([](const std::string& column) { return csv_cell(column); });
  for (const Row& row : rows) {
    write_line([&](const std::string& column) {
      const Value* value = find_field(row, column);
      return value == nullptr ? std::string{} : csv_cell(*value);
    });
  }
  return text;
}

}  // namespace

Format parse_format(std::string_view name) {
  static constexpr auto names =
      std::to_array<std::string_view>({"table", "json", "csv", "markdown"});
  return static_cast<Format>(detail::index_of_name("format", name, names));
}

std::string to_json(const Value& value) {
  std::string text;
  std::visit(AsJson{text}, value.content());
  return text;
}

std::string printable(std::string_view text) {
  std::string safe{text};
  std::ranges::replace_if(
      safe, [](unsigned char byte) { return byte < ' ' && byte != '\n' && byte != '\t'; }, '?');
  return safe;
}

std::string render(const Results& results, Format format) {
  const std::optional<Page>& page = results.page;
  switch (format) {
    case Format::table: return printable(page ? to_text(*page) : results.text);
    case Format::json: return json_of(results);
    case Format::csv: return csv_of(results.rows);
    case Format::markdown: break;
  }
  return printable(page ? to_markdown(*page)
                        : to_markdown(table_of(results.rows, columns_of(results.rows))));
}

}  // namespace tutti::scenarios
