// The values that results are made of. They keep their units, so that tables can round them for
// people while JSON and CSV give bytes and seconds in full.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <tutti/units.hpp>
#include <variant>
#include <vector>

namespace tutti::scenarios {

/// 1 is shown as 100%.
struct Fraction {
  double value = 0;
};

class Value;
struct Field;

/// Named values in a fixed order: `Row{{"ranks", 4}, {"seconds", Seconds{1}}}`.
using Row = std::vector<Field>;
using List = std::vector<Value>;

class Value {
 public:
  using Content = std::variant<std::monostate, bool, std::int64_t, double, std::string, Bytes,
                               Seconds, Bandwidth, Fraction, List, Row>;

  Value();
  Value(bool truth);
  template <std::integral T>
  Value(T count) : Value(static_cast<std::int64_t>(count)) {}
  Value(std::int64_t count);
  Value(double number);
  Value(const char* text);
  Value(std::string_view text);
  Value(std::string text);
  Value(Bytes size);
  Value(Seconds time);
  Value(Bandwidth rate);
  Value(Fraction fraction);
  Value(List list);
  Value(Row row);

  // Out of line, because they are long and every command would compile them.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  const Content& content() const { return content_; }

 private:
  Content content_;
};

struct Field {
  std::string name;
  Value value;
};

template <class T>
Value value_or_null(const std::optional<T>& value) {
  return value ? Value{*value} : Value{};
}

/// Null if the row has no such field.
const Value* find_field(const Row& row, std::string_view name);
void append(Row& row, const Row& more);

/// Rounded for people: `1.25 µs`, `62.5%`, `27,648`, `yes`.
std::string to_text(const Value& value);

}  // namespace tutti::scenarios
