// The element types and reduction operators of calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tutti {

enum class Type : std::uint8_t {
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  custom,  ///< a user's fixed-size type
  object,  ///< variable-size: each element is a std::string of serialised bytes
};

enum class Op : std::uint8_t {
  sum,
  product,
  min,
  max,
  average,
  bit_and,
  bit_or,
  bit_xor,
  logical_and,
  logical_or,
  logical_xor,
  minloc,
  maxloc,
  custom,  ///< a user's operator
  none,    ///< the call only moves data
};

/// An element type and its operator, in a form that needs no templates.
struct Element {
  /// out[i] = left[i] ∘ right[i]. `out` may be `left` or `right`.
  using Kernel = void (*)(void* out, const void* left, const void* right, std::size_t count,
                          const void* context);

  std::size_t size = 1;
  Type type = Type::uint8;
  Op op = Op::none;
  bool commutative = true;
  Kernel kernel = nullptr;
  const void* context = nullptr;
  /// Distinguishes types with the same `type` and `size`, such as dates in days and in seconds.
  /// Ranks must agree on it.
  std::uint32_t label = 0;
};

/// Returns a built-in type with a built-in operator. Throws InputError if the operator does not
/// apply to the type.
Element element_of(Type type, Op op = Op::none);

/// Convert to and from names such as `float32` and `bit-and`. Parsing throws InputError.
std::string_view name_of(Type type);
std::string_view name_of(Op op);
Type parse_type(std::string_view name);
Op parse_op(std::string_view name);

}  // namespace tutti
