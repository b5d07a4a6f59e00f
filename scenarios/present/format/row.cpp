#include "scenarios/present/format/row.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "algorithms/base/text.hpp"

namespace tutti::scenarios {
namespace {

struct AsText {
  std::string operator()(std::monostate /*nothing*/) const { return "-"; }
  std::string operator()(bool truth) const { return truth ? "yes" : "no"; }
  std::string operator()(double number) const { return fmt::format("{:.4g}", number); }
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(Bytes size) const { return to_string(size); }
  std::string operator()(Seconds time) const { return to_string(time); }
  std::string operator()(Bandwidth rate) const {
    return std::isinf(rate.value) ? "unlimited" : to_string(rate);
  }
  std::string operator()(Fraction part) const { return fmt::format("{:.1f}%", 100 * part.value); }

  std::string operator()(std::int64_t count) const {
    return (count < 0 ? "-" : "") +
           detail::with_commas(static_cast<std::uint64_t>(std::abs(count)));
  }

  std::string operator()(const List& list) const {
    std::string text;
    for (const Value& value : list) text += (text.empty() ? "" : ", ") + to_text(value);
    return text;
  }

  std::string operator()(const Row& row) const {
    std::string text;
    for (const Field& field : row) {
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", field.name, to_text(field.value));
    }
    return text;
  }
};

}  // namespace

Value::Value() = default;
Value::Value(bool truth) : content_(truth) {}
Value::Value(std::int64_t count) : content_(count) {}
Value::Value(double number) : content_(number) {}
Value::Value(const char* text) : content_(std::string{text}) {}
Value::Value(std::string_view text) : content_(std::string{text}) {}
Value::Value(std::string text) : content_(std::move(text)) {}
Value::Value(Bytes size) : content_(size) {}
Value::Value(Seconds time) : content_(time) {}
Value::Value(Bandwidth rate) : content_(rate) {}
Value::Value(Fraction fraction) : content_(fraction) {}
Value::Value(List list) : content_(std::in_place_type<List>, std::move(list)) {}
Value::Value(Row row) : content_(std::in_place_type<Row>, std::move(row)) {}
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

const Value* find_field(const Row& row, std::string_view name) {
  const auto found = std::ranges::find(row, name, &Field::name);
  return found == row.end() ? nullptr : &found->value;
}

void append(Row& row, const Row& more) { row.insert(row.end(), more.begin(), more.end()); }

std::string to_text(const Value& value) { return std::visit(AsText{}, value.content()); }

}  // namespace tutti::scenarios
