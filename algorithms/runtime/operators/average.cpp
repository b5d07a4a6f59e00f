#include "algorithms/runtime/operators/average.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <tutti/detail/mean.hpp>

#include "algorithms/runtime/operators/kernels.hpp"
#include "algorithms/runtime/operators/types.hpp"

namespace tutti::detail {
namespace {

__extension__ using Int128 = __int128;

/// Stands for `huge / huge_scale + rest`. Scaling all values down would lose the smallest ones.
struct SplitDouble {
  static constexpr double min_huge = 0x1p960;
  static constexpr double huge_scale = 0x1p-64;

  double huge;
  double rest;
};

template <class T>
auto zero_sum_for() {
  if constexpr (sizeof(T) == 1) {
    return std::int32_t{};
  } else if constexpr (std::is_integral_v<T>) {
    return std::conditional_t<sizeof(T) == 8, Int128, std::int64_t>{};
  } else if constexpr (sizeof(T) == 2) {
    return float{};
  } else {
    return std::conditional_t<sizeof(T) == 4, double, SplitDouble>{};
  }
}

template <class T>
using SumOf = decltype(zero_sum_for<T>());

/// A float has 16 more bits below its smallest value than a bfloat16 has, so scaling is exact in a
/// job of up to 2^16 ranks. Larger ones round their sums, and need room for that.
float scale_for_halves(Rank ranks) {
  const auto room = static_cast<float>(std::bit_ceil(static_cast<std::uint32_t>(ranks)));
  return (ranks <= (1 << 16) ? 1.0F : 0.25F) / room;
}

template <class T>
SumOf<T> sum_of_one(T number) {
  if constexpr (std::is_same_v<T, double>) {
    if (std::abs(number) >= SplitDouble::min_huge) return {number * SplitDouble::huge_scale, 0};
    return {0, number};
  } else {
    return number;  // NOLINT(bugprone-signed-char-misuse): an int8 is a number
  }
}

/// The rounding of a long sum can carry a mean of finite values past the largest one.
double unscaled_within_range(double mean) {
  constexpr double largest = std::numeric_limits<double>::max() * SplitDouble::huge_scale;
  const bool is_past = std::abs(mean) > largest && std::abs(mean) < HUGE_VAL;
  return (is_past ? std::copysign(largest, mean) : mean) / SplitDouble::huge_scale;
}

template <class T>
T mean_of_sum(SumOf<T> sum, Rank terms) {
  if constexpr (std::is_same_v<T, double>) {
    if (sum.huge == 0) return sum.rest / terms;
    return unscaled_within_range((sum.huge + (sum.rest * SplitDouble::huge_scale)) / terms);
  } else if constexpr (sizeof(T) <= 2) {
    // A double holds such sums exactly, and is divided faster.
    return static_cast<T>(static_cast<double>(sum) / terms);
  } else {
    return static_cast<T>(sum / terms);
  }
}

void add_int128(void* out, const void* left, const void* right, std::size_t count,
                const void* /*context*/) {
  for (std::size_t i = 0; i < count; ++i) {
    static_cast<Int128*>(out)[i] =
        static_cast<const Int128*>(left)[i] + static_cast<const Int128*>(right)[i];
  }
}

void add_split_doubles(void* out, const void* left, const void* right, std::size_t count,
                       const void* /*context*/) {
  static const Element::Kernel add = kernel_for(Type::float64, Op::sum);
  add(out, left, right, 2 * count, nullptr);
}

/// A PartialMean does not know the size of its job.
constexpr Rank ranks_of_partial_means = 1 << 16;

}  // namespace

Element sum_element_of(Element averaged) {
  with_type(averaged.type, [&]<class T>(T) {
    using Sum = SumOf<T>;
    averaged.size = sizeof(Sum);
    if constexpr (sizeof(Sum) == 16) {
      averaged.kernel = std::is_integral_v<T> ? add_int128 : add_split_doubles;
    } else {
      static const Element::Kernel add = kernel_for(type_of<Sum>(), Op::sum);
      averaged.kernel = add;
    }
  });
  return averaged;
}

void widen_to_sums(Type type, Rank ranks, const void* numbers, void* sums, std::size_t count) {
  with_type(type, [=]<class T>(T) {
    if constexpr (std::is_class_v<T>) {
      widen_halves(type, numbers, static_cast<float*>(sums), count, scale_for_halves(ranks));
    } else {
      const T* first = static_cast<const T*>(numbers);
      std::transform(first, first + count, static_cast<SumOf<T>*>(sums), sum_of_one<T>);
    }
  });
}

void divide_sums(Type type, Rank ranks, Rank terms, const void* sums, void* means,
                 std::size_t count) {
  with_type(type, [=]<class T>(T) {
    const auto* first = static_cast<const SumOf<T>*>(sums);
    if constexpr (std::is_class_v<T>) {
      narrow_to_halves(type, first, means, count,
                       static_cast<float>(terms) * scale_for_halves(ranks));
    } else {
      std::transform(first, first + count, static_cast<T*>(means),
                     [terms](SumOf<T> sum) { return mean_of_sum<T>(sum, terms); });
    }
  });
}

PartialMean::PartialMean(Type type, const void* number) : type_(type) {
  widen_to_sums(type, ranks_of_partial_means, number, sum_.data(), 1);
}

void PartialMean::add(const PartialMean& other) {
  if (other.type_ != type_) throw Error("cannot average numbers of different types");
  sum_element_of({.type = type_}).kernel(sum_.data(), sum_.data(), other.sum_.data(), 1, nullptr);
  count_ += other.count_;
}

void PartialMean::write_mean(void* number) const {
  divide_sums(type_, ranks_of_partial_means, count_, sum_.data(), number, 1);
}

}  // namespace tutti::detail
