#include <bit>
#include <cmath>
#include <tutti/numbers.hpp>

namespace tutti {
namespace {

constexpr std::uint32_t float_infinity = 0x7f800000;

std::uint32_t round_off(std::uint32_t bits, unsigned dropped) {
  const std::uint32_t odd = (bits >> dropped) & 1U;
  return (bits + (1U << (dropped - 1)) - 1 + odd) >> dropped;
}

std::uint32_t half_magnitude(float magnitude) {
  if (std::isnan(magnitude)) return 0x7e00;
  if (magnitude >= 65520.0F) return 0x7c00;
  if (magnitude < 0x1p-14F) return static_cast<std::uint32_t>(std::lrint(magnitude * 0x1p24F));
  constexpr std::uint32_t bias_difference = (127U - 15U) << 23U;
  return round_off(std::bit_cast<std::uint32_t>(magnitude) - bias_difference, 13);
}

}  // namespace

Float16::Float16(float value)
    : bits(static_cast<std::uint16_t>((std::signbit(value) ? 0x8000U : 0U) |
                                      half_magnitude(std::abs(value)))) {}

Float16::operator float() const {
  const std::uint32_t shifted = (bits & 0x7fffU) << 13U;
  const float magnitude = (bits & 0x7c00U) == 0x7c00U
                              ? std::bit_cast<float>(shifted | float_infinity)
                              : std::bit_cast<float>(shifted) * 0x1p112F;
  return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

BFloat16::BFloat16(float value)
    : bits(static_cast<std::uint16_t>(
          std::isnan(value) ? 0x7fc0 : round_off(std::bit_cast<std::uint32_t>(value), 16))) {}

BFloat16::operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

}  // namespace tutti
