#include "verify/values.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <tutti/numbers.hpp>

namespace tutti::verify {
namespace {

struct alignas(std::uint64_t) Slot : std::array<std::byte, sizeof(std::uint64_t)> {};

// A number stands for the map x → ax + b modulo 2³², with a in its upper half.
void compose(void* out, const void* left, const void* right, std::size_t count,
             const void* /*context*/) {
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t f = static_cast<const std::uint64_t*>(left)[i];
    const std::uint64_t g = static_cast<const std::uint64_t*>(right)[i];
    const std::uint64_t a = f >> 32U;
    static_cast<std::uint64_t*>(out)[i] = ((a * (g >> 32U)) << 32U) | (((a * g) + f) & 0xffffffff);
  }
}

bool is_float(Type type) { return type >= Type::float16 && type <= Type::float64; }

// Calls `action(T{}, bits of precision)` for a floating-point type.
template <class Action>
auto with_float(Type type, const Action& action) {
  if (type == Type::float16) return action(Float16{}, 11);
  if (type == Type::bfloat16) return action(BFloat16{}, 8);
  if (type == Type::float32) return action(float{}, 24);
  return action(double{}, 53);
}

long double number_at(Type type, const std::byte* bytes) {
  return with_float(type, [&](auto value, int /*precision*/) -> long double {
    std::memcpy(&value, bytes, sizeof value);
    return value;
  });
}

}  // namespace

Values::Values(Type type, Op op)
    : element_(op == Op::custom ? Element{sizeof(std::uint64_t), Type::custom, op, false, compose}
                                : element_of(type, op)) {}

void Values::make(Rank rank, std::size_t index, std::byte* out) const {
  // Two rounds of multiplying and folding spread every bit of both over all the others.
  std::uint64_t bits = (static_cast<std::uint64_t>(rank + 1) << 40U) + index;
  for (int round = 0; round < 2; ++round) {
    bits *= 0x9e3779b97f4a7c15;
    bits ^= bits >> 29U;
  }
  if (!is_float(element_.type)) {
    // Odd factors keep products and maps from collapsing to 0; logic needs some zeros.
    if (element_.op == Op::product || element_.op == Op::custom) bits |= 0x100000001U;
    const bool is_logic = element_.op >= Op::logical_and && element_.op <= Op::logical_xor;
    if (is_logic) bits %= 2;
    std::memcpy(out, &bits, element_.size);
    return;
  }
  // Magnitudes from 3/4 to 5/4 keep products far from overflow and underflow.
  const double magnitude = 0.75 + std::ldexp(static_cast<double>(bits >> 12U), -53);
  const double number = bits % 2 == 0 ? magnitude : -magnitude;
  with_float(element_.type, [&]<class T>(T value, int /*precision*/) {
    value =
        static_cast<T>(static_cast<std::conditional_t<std::is_class_v<T>, float, double>>(number));
    std::memcpy(out, &value, sizeof value);
  });
}

// In any order, n roundings with unit u change a sum by at most γ Σ|x| and a product by γ Π|x|,
// where γ = (1 + u)ⁿ - 1. The reference rounds too, in long double.
bool Values::is_within_rounding(const std::byte* found, Rank low, Rank high,
                                std::size_t index) const {
  const bool sums = element_.op == Op::sum;
  long double exact = sums ? 0 : 1;
  long double scale = exact;
  for (Rank rank = low; rank <= high; ++rank) {
    Slot slot{};
    make(rank, index, slot.data());
    const long double x = number_at(element_.type, slot.data());
    exact = sums ? exact + x : exact * x;
    scale = sums ? scale + std::abs(x) : scale * std::abs(x);
  }
  const int precision = with_float(element_.type, [](auto /*value*/, int bits) { return bits; });
  const long double unit =
      std::ldexp(1.0L, -precision) + std::numeric_limits<long double>::epsilon();
  const long double gamma = std::expm1((high - low) * std::log1p(unit));
  return std::abs(number_at(element_.type, found) - exact) <= gamma * scale;
}

bool Values::is_right(const std::byte* found, Rank low, Rank high, std::size_t index) const {
  if (is_float(element_.type) && (element_.op == Op::sum || element_.op == Op::product)) {
    return is_within_rounding(found, low, high, index);
  }
  Slot result{};
  make(low, index, result.data());
  for (Rank rank = low + 1; rank <= high; ++rank) {
    Slot next{};
    make(rank, index, next.data());
    element_.kernel(result.data(), result.data(), next.data(), 1, element_.context);
  }
  return std::memcmp(found, result.data(), element_.size) == 0;
}

}  // namespace tutti::verify
