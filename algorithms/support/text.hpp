// Small string helpers for everything that reads what people type.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tutti::detail {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);

/// The trimmed pieces between separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);

/// A whole number from 0 up. Throws InputError.
std::uint64_t parse_count(std::string_view text);

/// FNV-1a: the same on every platform.
std::uint64_t stable_hash(std::string_view bytes);

}  // namespace tutti::detail
