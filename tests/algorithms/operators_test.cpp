// The kernels against scalar arithmetic, and at the values where libraries have gone wrong.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>

#include "algorithms/runtime/operators/kernels.hpp"
#include "algorithms/runtime/operators/types.hpp"
#include "tests/support/errors.hpp"

namespace tutti::test {
namespace {

constexpr float nan = std::numeric_limits<float>::quiet_NaN();

template <class T>
std::vector<T> apply(Type type, Op op, std::vector<T> left, const std::vector<T>& right) {
  element_of(type, op).kernel(left.data(), left.data(), right.data(), left.size(), nullptr);
  return left;
}

template <class T>
T scalar(Op op, T a, T b) {
  const auto x = static_cast<std::uint64_t>(std::make_unsigned_t<T>(a));
  const auto y = static_cast<std::uint64_t>(std::make_unsigned_t<T>(b));
  switch (op) {
    case Op::sum: return static_cast<T>(x + y);
    case Op::product: return static_cast<T>(x * y);
    case Op::min: return std::min(a, b);
    case Op::max: return std::max(a, b);
    case Op::bit_and: return static_cast<T>(x & y);
    case Op::bit_or: return static_cast<T>(x | y);
    case Op::bit_xor: return static_cast<T>(x ^ y);
    case Op::logical_and: return x != 0 && y != 0;
    case Op::logical_or: return x != 0 || y != 0;
    default: return (x != 0) != (y != 0);
  }
}

TEST(Kernels, IntegersWrapAndMatchScalarArithmeticAtEveryLength) {
  std::mt19937_64 random{1};
  for (Type type = Type::int8; type <= Type::uint64; type = Type(int(type) + 1)) {
    detail::with_type(type, [&]<class T>(T) {
      if constexpr (std::is_integral_v<T>) {
        const auto any = [&] {
          const std::array<T, 4> values{0, std::numeric_limits<T>::max(),
                                        std::numeric_limits<T>::min(), T(random())};
          return values[random() % 4];
        };
        for (Op op = Op::sum; op <= Op::logical_xor; op = Op(int(op) + 1)) {
          if (op == Op::average) continue;
          for (const std::size_t length : {0, 1, 7, 64, 201}) {
            std::vector<T> left(length), right(length), expected(length);
            for (std::size_t i = 0; i < length; ++i)
              expected[i] = scalar(op, left[i] = any(), right[i] = any());
            EXPECT_EQ(apply(type, op, left, right), expected)
                << name_of(type) << " " << name_of(op);
          }
        }
      }
    });
  }
}

TEST(Kernels, MinAndMaxSpreadNanAndOrderZeros) {
  for (const Type type : {Type::float16, Type::bfloat16, Type::float32, Type::float64}) {
    detail::with_type(type, [&]<class T>(T) {
      if constexpr (!std::is_integral_v<T>) {
        const std::vector<T> left{T(nan), T(1.0F), T(-0.0F), T(0.0F), T(-2.0F)};
        const std::vector<T> right{T(1.0F), T(nan), T(0.0F), T(-0.0F), T(3.0F)};
        for (const Op op : {Op::min, Op::max}) {
          const std::vector<T> best = apply(type, op, left, right);
          EXPECT_TRUE(std::isnan(double(best[0])) && std::isnan(double(best[1])));
          EXPECT_EQ(std::signbit(double(best[2])), op == Op::min);
          EXPECT_EQ(std::signbit(double(best[3])), op == Op::min);
          EXPECT_EQ(double(best[4]), op == Op::min ? -2 : 3);
        }
      }
    });
  }
}

// The nearest finite value of a 16-bit type, ties to even, by search; past the last, infinity.
template <class T>
std::uint16_t nearest(double value, std::uint16_t infinity) {
  const auto at = [infinity](std::uint16_t bits) {
    const auto plain = [](int b) { return double(float(std::bit_cast<T>(std::uint16_t(b)))); };
    return bits < infinity ? plain(bits) : 2 * plain(bits - 1) - plain(bits - 2);
  };
  const double magnitude = std::abs(value);
  std::uint16_t low = 0;
  for (std::uint16_t step = 0x4000; step > 0; step /= 2) {
    if (low + step < infinity && at(low + step) <= magnitude) low += step;
  }
  const double middle = (at(low) + at(low + 1)) / 2;
  if (magnitude > middle || (magnitude == middle && low % 2 == 1)) ++low;
  return low | (std::signbit(value) ? 0x8000 : 0);
}

template <class T>
void expect_correct_rounding(Type type, std::uint16_t infinity) {
  std::mt19937 random{2};
  std::vector<T> left, right;
  for (std::uint16_t bits = 0; bits < infinity; ++bits) {
    left.push_back(std::bit_cast<T>(bits));
    const int near = std::clamp<int>(bits + int(random() % 8000) - 4000, 0, infinity - 1);
    right.push_back(std::bit_cast<T>(std::uint16_t(near | (random() & 0x8000))));
  }
  for (const Op op : {Op::sum, Op::product}) {
    const std::vector<T> results = apply(type, op, left, right);
    for (std::size_t i = 0; i < left.size(); ++i) {
      const float wide = op == Op::sum ? left[i] + right[i] : left[i] * right[i];
      ASSERT_EQ(results[i].bits, nearest<T>(wide, infinity))
          << float(left[i]) << ", " << float(right[i]);
      ASSERT_EQ(T(wide).bits, results[i].bits) << wide;
    }
  }
}

TEST(Kernels, HalfPrecisionRoundsToNearestEven) {
  EXPECT_EQ(float(std::bit_cast<Float16>(std::uint16_t{0x7bff})), 65504);
  EXPECT_EQ(float(std::bit_cast<Float16>(std::uint16_t{1})), 0x1p-24F);
  EXPECT_EQ(BFloat16{-1.5F}.bits, 0xbfc0);
  expect_correct_rounding<Float16>(Type::float16, 0x7c00);
  expect_correct_rounding<BFloat16>(Type::bfloat16, 0x7f80);
}

TEST(Kernels, MinlocPrefersNanThenTheValueThenTheLowerIndex) {
  const auto best =
      apply<Located<float>>(Type::float32, Op::minloc, {{1, 7}, {2, 7}, {1, 0}, {0.0F, 0}},
                            {{2, 3}, {2, 3}, {nan, 5}, {-0.0F, 6}});
  std::vector<std::int64_t> indices;
  for (const Located<float>& each : best) indices.push_back(each.index);
  EXPECT_THAT(indices, testing::ElementsAre(7, 3, 5, 6));
}

TEST(Kernels, AnOperatorThatDoesNotApplyIsRefused) {
  EXPECT_EQ(error_of([] { element_of(Type::float32, Op::bit_and); }),
            "operator bit-and does not apply to float32");
}

TEST(Copies, PastTheCacheKeepEveryByteAtAnyAlignment) {
  std::vector<std::uint8_t> from(400);
  std::iota(from.begin(), from.end(), 1);
  for (const std::size_t size : {0, 1, 63, 64, 65, 300}) {
    for (std::size_t offset = 0; offset < 70; ++offset) {
      std::vector<std::uint8_t> to(400);
      std::vector<std::uint8_t> expected(400);
      std::copy_n(&from[3], size, &expected[offset]);
      detail::copy_past_the_cache(&to[offset], &from[3], size);
      ASSERT_EQ(to, expected) << size << " bytes at " << offset;
    }
  }
}

}  // namespace
}  // namespace tutti::test
