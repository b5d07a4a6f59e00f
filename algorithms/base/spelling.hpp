// Looks names up, and suggests a near spelling when one is unknown.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tutti::detail {

/// `unknown key 'spine'; did you mean 'spines'? (known: leaves, spines, ...)`
std::string unknown_name(std::string_view what, std::string_view name,
                         std::span<const std::string_view> known);

/// The index of `name` in `known`, whatever its letter case and with `_` for `-`.
/// Throws InputError with the text of unknown_name.
std::size_t index_of_name(std::string_view what, std::string_view name,
                          std::span<const std::string_view> known);

}  // namespace tutti::detail
