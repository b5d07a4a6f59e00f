// The operators of reductions. On a map, an operator merges the values of equal keys.
#pragma once

#include <tutti/element.hpp>
#include <tutti/numbers.hpp>
#include <utility>

namespace tutti {

template <Op which>
struct BuiltIn {
  static constexpr Op op = which;
};

/// Integers wrap. min and max give NaN if any operand is NaN, and put −0 below +0.
inline constexpr BuiltIn<Op::sum> sum;
inline constexpr BuiltIn<Op::product> product;
inline constexpr BuiltIn<Op::min> min;
inline constexpr BuiltIn<Op::max> max;
/// The mean. It is summed in a wider type, so it never overflows. Integers round towards zero.
inline constexpr BuiltIn<Op::average> average;
inline constexpr BuiltIn<Op::bit_and> bit_and;
inline constexpr BuiltIn<Op::bit_or> bit_or;
inline constexpr BuiltIn<Op::bit_xor> bit_xor;
inline constexpr BuiltIn<Op::logical_and> logical_and;
inline constexpr BuiltIn<Op::logical_or> logical_or;
inline constexpr BuiltIn<Op::logical_xor> logical_xor;
/// These apply to Located<T>.
inline constexpr BuiltIn<Op::minloc> minloc;
inline constexpr BuiltIn<Op::maxloc> maxloc;

struct SetUnion {};
struct SetIntersection {};
struct Concatenate {};

inline constexpr SetUnion set_union;
inline constexpr SetIntersection set_intersection;
/// Joins lists or strings in rank order.
inline constexpr Concatenate concatenate;

/// Any associative `T f(const T& left, const T& right)` is an operator, and is applied in rank
/// order. `commutative(f)` lets tutti reorder operands, which allows faster algorithms.
template <class Function>
struct Commutative {
  Function function;

  template <class T>
  auto operator()(const T& left, const T& right) const -> decltype(function(left, right)) {
    return function(left, right);
  }
};

template <class Function>
Commutative<Function> commutative(Function function) {
  return {std::move(function)};
}

}  // namespace tutti
