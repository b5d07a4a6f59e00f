// Small string helpers for reading what people type, and for messages.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tutti/units.hpp>
#include <vector>

namespace tutti::detail {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);

/// An environment variable, unless it is unset or blank.
std::optional<std::string> variable(const char* name);

/// The trimmed pieces between separators, including empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Parses a non-negative integer. Throws InputError.
std::uint64_t parse_count(std::string_view text);

/// Operations a second, from `500TFLOPS` or `1.2 PFLOP/s`. Throws InputError.
double parse_flops(std::string_view text);

/// Orders `node9` before `node10`.
bool naturally_before(std::string_view a, std::string_view b);

/// `1,024`
std::string with_commas(std::uint64_t count);
/// `1 rank`, `1,024 ranks`. By default the plural adds an s.
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});
/// `a, b, c`
std::string joined(const std::vector<std::string>& items, std::string_view separator = ", ");
/// At most six: `a, b, c, d, e, f and 3 more`
std::string first_few(const std::vector<std::string>& items, std::string_view separator = ", ");
/// `a, b and c`
std::string listed(const std::vector<std::string>& items);

/// Appends `item` unless the list has it.
template <class T, class Item>
void add_once(std::vector<T>& list, const Item& item) {
  if (std::ranges::find(list, item) == list.end()) list.emplace_back(item);
}

/// FNV-1a: the same on every platform.
std::uint64_t stable_hash(std::string_view bytes);

/// A size as one word that reads back the same: `64KiB`, `1000004B`.
std::string exactly(Bytes size);

}  // namespace tutti::detail
