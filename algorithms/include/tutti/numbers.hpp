// Element types that C++20 lacks.
#pragma once

#include <cstdint>

namespace tutti {

/// IEEE 754 binary16. Arithmetic goes through float; conversion rounds to nearest, ties to even.
struct Float16 {
  Float16() = default;
  explicit Float16(float value);
  operator float() const;

  std::uint16_t bits = 0;
};

/// bfloat16, the upper half of a float. Conversion rounds to nearest, ties to even.
struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(float value);
  operator float() const;

  std::uint16_t bits = 0;
};

/// The element type of minloc and maxloc. If values are equal, the lower index wins.
template <class T>
struct Located {
  T value{};
  std::int64_t index = 0;

  friend bool operator==(const Located&, const Located&) = default;
};

}  // namespace tutti
