// Compile errors that name the common mistakes in a call's arguments.
#pragma once

#include <ranges>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

namespace tutti::detail {

template <class T>
concept Text = std::is_convertible_v<T, std::string_view>;

template <class T>
concept PackedBools = std::is_same_v<std::remove_cvref_t<T>, std::vector<bool>>;

template <class... Arguments>
using LastOf = std::tuple_element_t<sizeof...(Arguments) - 1, std::tuple<Arguments...>>;

/// Whether no real overload takes these arguments, unless the last is a string to receive into.
template <class... Arguments>
inline constexpr bool is_mistaken = false;
template <class First, class... Rest>
inline constexpr bool is_mistaken<First, Rest...> =
    std::is_pointer_v<std::remove_cvref_t<First>> ||
    (sizeof...(Rest) > 0 && Text<LastOf<First, Rest...>>);

/// These return true if there is no mistake, so that a caller can stop after the first message.
template <bool mistaken>
constexpr bool refuse_pointer() {
  static_assert(!mistaken, "tutti takes no pointer and count: pass std::span{pointer, count}");
  return !mistaken;
}

template <bool mistaken>
constexpr bool refuse_string_as_options() {
  static_assert(!mistaken,
                "a string stands in place of the options: write {.algorithm = \"ring\"}");
  return !mistaken;
}

template <bool mistaken>
constexpr bool refuse_const_result() {
  static_assert(!mistaken,
                "the result would go into const data: pass a container that is not const");
  return !mistaken;
}

template <bool mistaken>
constexpr bool refuse_packed_bools() {
  static_assert(!mistaken,
                "std::vector<bool> packs its elements into bits: use std::vector<std::uint8_t>");
  return !mistaken;
}

template <class First, class... Rest>
constexpr void name_mistake() {
  constexpr bool is_pointer = std::is_pointer_v<std::remove_cvref_t<First>>;
  refuse_pointer<is_pointer>();
  refuse_string_as_options<!is_pointer>();
}

}  // namespace tutti::detail

/// Overloads of a collective and of its non-blocking form that take only what the real ones cannot.
#define TUTTI_NAME_MISTAKES_IN(collective)                    \
  template <class... Arguments>                               \
    requires detail::is_mistaken<Arguments...>                \
  void collective(Arguments&&... /*arguments*/) const {       \
    detail::name_mistake<Arguments...>();                     \
  }                                                           \
  template <class... Arguments>                               \
    requires detail::is_mistaken<Arguments...>                \
  Pending i##collective(Arguments&&... /*arguments*/) const { \
    detail::name_mistake<Arguments...>();                     \
    return {};                                                \
  }
