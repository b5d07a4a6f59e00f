// Quantities with types, so that bits, bytes and seconds cannot be mixed up.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace tutti {

struct Bytes {
  std::uint64_t value = 0;
  friend constexpr auto operator<=>(Bytes, Bytes) = default;
};

struct Seconds {
  double value = 0;
  friend constexpr auto operator<=>(Seconds, Seconds) = default;
  friend constexpr Seconds operator+(Seconds a, Seconds b) { return {a.value + b.value}; }
  friend constexpr Seconds operator-(Seconds a, Seconds b) { return {a.value - b.value}; }
  friend constexpr Seconds operator*(double times, Seconds a) { return {times * a.value}; }
  friend constexpr double operator/(Seconds a, Seconds b) { return a.value / b.value; }
  constexpr Seconds& operator+=(Seconds more) { return *this = *this + more; }
};

/// Bytes per second.
struct Bandwidth {
  double value = 0;
  friend constexpr auto operator<=>(Bandwidth, Bandwidth) = default;
  friend constexpr Bandwidth operator+(Bandwidth a, Bandwidth b) { return {a.value + b.value}; }
  friend constexpr Bandwidth operator*(double times, Bandwidth a) { return {times * a.value}; }
  friend constexpr double operator/(Bandwidth a, Bandwidth b) { return a.value / b.value; }
};

constexpr Seconds operator/(Bytes size, Bandwidth rate) {
  return {static_cast<double>(size.value) / rate.value};
}
constexpr Bandwidth operator/(Bytes size, Seconds time) {
  return {static_cast<double>(size.value) / time.value};
}

/// These parse text such as `64KiB`, `1 µs` and `100 Gb/s`. They throw InputError if the unit is
/// missing (a size needs none), or could mean either bits or bytes.
Bytes parse_bytes(std::string_view text);
Seconds parse_seconds(std::string_view text);
Bandwidth parse_bandwidth(std::string_view text);

/// These format with rounding: `64 KiB`, `1.25 µs`, `12.5 GB/s`, and in bits `100 Gb/s`.
std::string to_string(Bytes size);
std::string to_string(Seconds time);
std::string to_string(Bandwidth rate);
std::string to_string_in_bits(Bandwidth rate);

}  // namespace tutti
