// Every lane goes through the same vector instructions, the tail too, so an element's bits do not
// depend on where in a slice it lies.
#include "algorithms/runtime/operators/kernels.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "algorithms/runtime/operators/types.hpp"

// Three x86 targets are enough, and each costs compile time.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/runtime/operators/kernels.cpp"
#include <hwy/foreach_target.h>  // before highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tutti::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <Op op, class D, class V>
V combine_floats(D d, V a, V b) {
  if constexpr (op == Op::sum) {
    return hn::Add(a, b);
  } else if constexpr (op == Op::product) {
    return hn::Mul(a, b);
  } else {
    // The bits of equal values differ only for zeros, where the sign decides.
    const V tied = op == Op::min ? hn::Or(a, b) : hn::And(a, b);
    const V best =
        hn::IfThenElse(hn::Eq(a, b), tied, op == Op::min ? hn::Min(a, b) : hn::Max(a, b));
    const V nan = hn::Set(d, std::numeric_limits<hn::TFromD<D>>::quiet_NaN());
    return hn::IfThenElse(hn::And(hn::Eq(a, a), hn::Eq(b, b)), best, nan);
  }
}

template <Op op, class D, class V>
V combine_integers(D d, V a, V b) {
  if constexpr (op == Op::sum) return hn::Add(a, b);
  if constexpr (op == Op::min) return hn::Min(a, b);
  if constexpr (op == Op::max) return hn::Max(a, b);
  if constexpr (op == Op::bit_and) return hn::And(a, b);
  if constexpr (op == Op::bit_or) return hn::Or(a, b);
  if constexpr (op == Op::bit_xor) return hn::Xor(a, b);
  const auto truth = [d](V v) HWY_ATTR {
    return hn::IfThenZeroElse(hn::Eq(v, hn::Zero(d)), hn::Set(d, 1));
  };
  if constexpr (op == Op::logical_and) return hn::And(truth(a), truth(b));
  if constexpr (op == Op::logical_or) return truth(hn::Or(a, b));
  return hn::Xor(truth(a), truth(b));
}

using Floats = hn::ScalableTag<float>;
using Words = hn::RebindToUnsigned<Floats>;
using Halves = hn::Rebind<std::uint16_t, Floats>;
using FloatVector = hn::Vec<Floats>;
using WordVector = hn::Vec<Words>;

WordVector words(std::uint32_t value) { return hn::Set(Words{}, value); }
WordVector bits_of(FloatVector v) { return hn::BitCast(Words{}, v); }
FloatVector floats_of(WordVector v) { return hn::BitCast(Floats{}, v); }

// Rounds away the low bits to nearest, ties to even. Highway 1.0 truncates in DemoteTo.
template <int dropped>
WordVector round_off(WordVector bits) {
  const WordVector odd = hn::And(hn::ShiftRight<dropped>(bits), words(1));
  return hn::ShiftRight<dropped>(hn::Add(hn::Add(bits, words((1U << (dropped - 1)) - 1)), odd));
}

WordVector unless_nan(FloatVector v, WordVector bits, std::uint32_t nan) {
  return hn::IfThenElse(hn::RebindMask(Words{}, hn::Eq(v, v)), bits, words(nan));
}

FloatVector widen(BFloat16 /*type*/, WordVector bits) { return floats_of(hn::ShiftLeft<16>(bits)); }

WordVector narrow(BFloat16 /*type*/, FloatVector v) {
  return unless_nan(v, round_off<16>(bits_of(v)), 0x7fc0);
}

FloatVector widen(Float16 /*type*/, WordVector bits) {
  const WordVector shifted = hn::ShiftLeft<13>(hn::And(bits, words(0x7fff)));
  const WordVector finite = bits_of(hn::Mul(floats_of(shifted), hn::Set(Floats{}, 0x1p112F)));
  const WordVector magnitude = hn::IfThenElse(hn::Eq(hn::And(bits, words(0x7c00)), words(0x7c00)),
                                              hn::Or(shifted, words(0x7f800000)), finite);
  return floats_of(hn::Or(magnitude, hn::ShiftLeft<16>(hn::And(bits, words(0x8000)))));
}

WordVector narrow(Float16 /*type*/, FloatVector v) {
  const FloatVector magnitude = hn::Min(hn::Abs(v), hn::Set(Floats{}, 65536.0F));
  const WordVector normal = round_off<13>(hn::Sub(bits_of(magnitude), words((127U - 15U) << 23U)));
  // Adding a half leaves a subnormal's ten bits, rounded, at the low end.
  const FloatVector half = hn::Set(Floats{}, 0.5F);
  const WordVector subnormal = hn::Sub(bits_of(hn::Add(magnitude, half)), bits_of(half));
  const auto is_small = hn::RebindMask(Words{}, hn::Lt(magnitude, hn::Set(Floats{}, 0x1p-14F)));
  const WordVector sign = hn::And(hn::ShiftRight<16>(bits_of(v)), words(0x8000));
  return unless_nan(v, hn::Or(sign, hn::IfThenElse(is_small, subnormal, normal)), 0x7e00);
}

template <class T>
constexpr bool is_half = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

template <class T>
using Stored = std::conditional_t<is_half<T>, std::uint16_t, T>;

// Whether neighbouring lanes are combined as a pair, which takes real vectors. Other 16-bit floats
// are widened one by one, so their vectors are half as long.
template <class T>
constexpr bool is_paired = std::is_same_v<T, BFloat16> && HWY_TARGET != HWY_SCALAR;

template <class T>
using Tag = std::conditional_t<is_half<T> && !is_paired<T>, Halves, hn::ScalableTag<Stored<T>>>;

// A bfloat16 is the top half of a float, so the even and the odd lanes widen where they lie. One
// rounding then serves both, on the halves that are kept and those that are dropped.
template <Op op, class D, class V>
HWY_INLINE V combine_bfloat16(D d, V a, V b) {
  const hn::RebindToSigned<D> as_signed;
  const WordVector top = words(0xffff0000);
  const WordVector left = hn::BitCast(Words{}, a);
  const WordVector right = hn::BitCast(Words{}, b);
  const WordVector even = bits_of(combine_floats<op>(Floats{}, floats_of(hn::ShiftLeft<16>(left)),
                                                     floats_of(hn::ShiftLeft<16>(right))));
  const WordVector odd = bits_of(
      combine_floats<op>(Floats{}, floats_of(hn::And(left, top)), floats_of(hn::And(right, top))));
  const V kept = hn::BitCast(d, hn::OrAnd(hn::ShiftRight<16>(even), odd, top));
  const V dropped = hn::BitCast(d, hn::Or(hn::ShiftLeft<16>(odd), hn::AndNot(top, even)));
  // A tie goes to the even neighbour.
  const auto rounds_up = hn::Gt(hn::OrAnd(dropped, kept, hn::Set(d, 1)), hn::Set(d, 0x8000));
  const V rounded = hn::IfThenElse(rounds_up, hn::Add(kept, hn::Set(d, 1)), kept);
  const auto is_nan =
      hn::Gt(hn::BitCast(as_signed, hn::And(kept, hn::Set(d, 0x7fff))), hn::Set(as_signed, 0x7f80));
  return hn::IfThenElse(hn::RebindMask(d, is_nan), hn::Set(d, 0x7fc0), rounded);
}

template <class T>
HWY_INLINE void store_halves(FloatVector v, std::uint16_t* out) {
  const hn::RebindToSigned<Floats> signed_words;
  hn::StoreU(hn::DemoteTo(Halves{}, hn::BitCast(signed_words, narrow(T{}, v))), Halves{}, out);
}

template <class T, Op op, class D = Tag<T>>
HWY_INLINE void combine_vector(Stored<T>* out, const Stored<T>* left, const Stored<T>* right) {
  const D d;
  const auto a = hn::LoadU(d, left);
  const auto b = hn::LoadU(d, right);
  if constexpr (is_paired<T>) {
    hn::StoreU(combine_bfloat16<op>(d, a, b), d, out);
  } else if constexpr (is_half<T>) {
    const FloatVector wide = combine_floats<op>(Floats{}, widen(T{}, hn::PromoteTo(Words{}, a)),
                                                widen(T{}, hn::PromoteTo(Words{}, b)));
    store_halves<T>(wide, out);
  } else if constexpr (std::is_floating_point_v<T>) {
    hn::StoreU(combine_floats<op>(d, a, b), d, out);
  } else {
    hn::StoreU(combine_integers<op>(d, a, b), d, out);
  }
}

template <class T, Op op>
void vector_kernel(void* out_bytes, const void* left_bytes, const void* right_bytes,
                   std::size_t count, const void* /*context*/) {
  auto* out = static_cast<Stored<T>*>(out_bytes);
  const auto* left = static_cast<const Stored<T>*>(left_bytes);
  const auto* right = static_cast<const Stored<T>*>(right_bytes);
  const std::size_t lanes = hn::Lanes(Tag<T>{});
  std::size_t i = 0;
  for (; i + (2 * lanes) <= count; i += 2 * lanes) {
    combine_vector<T, op>(out + i, left + i, right + i);
    combine_vector<T, op>(out + i + lanes, left + i + lanes, right + i + lanes);
  }
  if constexpr (sizeof(T) >= 4) {
    // So few lanes are faster one by one than through a padded copy, which stalls on its stores.
    if (i + lanes <= count) {
      combine_vector<T, op>(out + i, left + i, right + i);
      i += lanes;
    }
    for (; i < count; ++i) combine_vector<T, op, hn::CappedTag<T, 1>>(out + i, left + i, right + i);
  }
  for (; i < count; i += lanes) {
    const std::size_t bytes = std::min(lanes, count - i) * sizeof(T);
    std::array<Stored<T>, hn::MaxLanes(Tag<T>{})> a{};
    std::array<Stored<T>, hn::MaxLanes(Tag<T>{})> b{};
    std::memcpy(a.data(), left + i, bytes);
    std::memcpy(b.data(), right + i, bytes);
    combine_vector<T, op>(a.data(), a.data(), b.data());
    std::memcpy(out + i, a.data(), bytes);
  }
}

template <class T>
Element::Kernel vector_kernel_of(Op op) {
  if (op == Op::min) return vector_kernel<T, Op::min>;
  if (op == Op::max) return vector_kernel<T, Op::max>;
  if constexpr (std::is_integral_v<T>) {
    // The sign makes no difference to these, and unsigned sums wrap without undefined behaviour.
    using Unsigned = std::make_unsigned_t<T>;
    if (op == Op::sum) return vector_kernel<Unsigned, Op::sum>;
    if (op == Op::bit_and) return vector_kernel<Unsigned, Op::bit_and>;
    if (op == Op::bit_or) return vector_kernel<Unsigned, Op::bit_or>;
    if (op == Op::bit_xor) return vector_kernel<Unsigned, Op::bit_xor>;
    if (op == Op::logical_and) return vector_kernel<Unsigned, Op::logical_and>;
    if (op == Op::logical_or) return vector_kernel<Unsigned, Op::logical_or>;
    if (op == Op::logical_xor) return vector_kernel<Unsigned, Op::logical_xor>;
  } else {
    if (op == Op::sum) return vector_kernel<T, Op::sum>;
    if (op == Op::product) return vector_kernel<T, Op::product>;
  }
  return nullptr;
}

template <class T>
HWY_INLINE void convert_vector(const std::uint16_t* from, float* to, float factor) {
  const FloatVector v = widen(T{}, hn::PromoteTo(Words{}, hn::LoadU(Halves{}, from)));
  hn::StoreU(hn::Mul(v, hn::Set(Floats{}, factor)), Floats{}, to);
}

template <class T>
HWY_INLINE void convert_vector(const float* from, std::uint16_t* to, float divisor) {
  const Floats d;
  const FloatVector v = hn::LoadU(d, from);
  const FloatVector quotient = hn::Div(v, hn::Set(d, divisor));
  const FloatVector largest = hn::Set(d, std::is_same_v<T, Float16> ? 65504.0F : 0x1.fep127F);
  const auto is_past = hn::And(hn::Gt(hn::Abs(quotient), largest),
                               hn::Le(hn::Abs(v), hn::Set(d, std::numeric_limits<float>::max())));
  store_halves<T>(hn::IfThenElse(is_past, hn::CopySign(largest, v), quotient), to);
}

template <class T, class From, class To>
void convert(const From* from, To* to, std::size_t count, float scale) {
  const std::size_t lanes = hn::Lanes(Floats{});
  std::size_t i = 0;
  for (; i + lanes <= count; i += lanes) convert_vector<T>(from + i, to + i, scale);
  if (i == count) return;
  std::array<From, hn::MaxLanes(Floats{})> padded{};
  std::array<To, hn::MaxLanes(Floats{})> converted{};
  std::copy(from + i, from + count, padded.begin());
  convert_vector<T>(padded.data(), converted.data(), scale);
  std::copy_n(converted.begin(), count - i, to + i);
}

}  // namespace

void widen_all(Type type, const std::uint16_t* from, float* to, std::size_t count, float factor) {
  if (type == Type::float16) return convert<Float16>(from, to, count, factor);
  convert<BFloat16>(from, to, count, factor);
}

void narrow_all(Type type, const float* from, std::uint16_t* to, std::size_t count, float divisor) {
  if (type == Type::float16) return convert<Float16>(from, to, count, divisor);
  convert<BFloat16>(from, to, count, divisor);
}

Element::Kernel vector_kernel_for(Type type, Op op) {
  return with_type(type, [op]<class T>(T) { return vector_kernel_of<T>(op); });
}

void stream_bytes(std::uint8_t* to, const std::uint8_t* from, std::size_t size) {
  const hn::ScalableTag<std::uint8_t> d;
  const std::size_t lanes = hn::Lanes(d);
  std::size_t done = std::min(size, -reinterpret_cast<std::uintptr_t>(to) % lanes);
  std::memcpy(to, from, done);
  for (; done + lanes <= size; done += lanes) hn::Stream(hn::LoadU(d, from + done), d, to + done);
  hwy::FlushStream();
  std::memcpy(to + done, from + done, size - done);
}

}  // namespace tutti::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tutti::detail {
namespace {

HWY_EXPORT(vector_kernel_for);
HWY_EXPORT(stream_bytes);
HWY_EXPORT(widen_all);
HWY_EXPORT(narrow_all);

// For what has no vector instruction at every width.
template <class T, T (*combine)(T, T)>
void scalar_kernel(void* out, const void* left, const void* right, std::size_t count,
                   const void* /*context*/) {
  for (std::size_t i = 0; i < count; ++i) {
    static_cast<T*>(out)[i] =
        combine(static_cast<const T*>(left)[i], static_cast<const T*>(right)[i]);
  }
}

template <class T>
T wrapping_product(T a, T b) {
  return static_cast<T>(std::uint64_t{a} * b);
}

// As in min and max: NaN wins, and −0 lies below +0.
template <class T, Op op>
bool beats(T a, T b) {
  if constexpr (!std::is_integral_v<T>) {
    const double x = a;
    const double y = b;
    if (std::isnan(x) || std::isnan(y)) return !std::isnan(y);
    if (x == y) return std::signbit(x) != std::signbit(y) && std::signbit(x) == (op == Op::minloc);
  }
  return op == Op::minloc ? a < b : b < a;
}

template <class T, Op op>
Located<T> best_located(Located<T> a, Located<T> b) {
  if (beats<T, op>(a.value, b.value)) return a;
  return beats<T, op>(b.value, a.value) || b.index < a.index ? b : a;
}

}  // namespace

Element::Kernel kernel_for(Type type, Op op) {
  return with_type(type, [=]<class T>(T) -> Element::Kernel {
    if (op == Op::minloc) return scalar_kernel<Located<T>, best_located<T, Op::minloc>>;
    if (op == Op::maxloc) return scalar_kernel<Located<T>, best_located<T, Op::maxloc>>;
    if constexpr (std::is_integral_v<T>) {
      using Unsigned = std::make_unsigned_t<T>;
      if (op == Op::product) return scalar_kernel<Unsigned, wrapping_product<Unsigned>>;
    }
    return HWY_DYNAMIC_DISPATCH(vector_kernel_for)(type, op == Op::average ? Op::sum : op);
  });
}

void copy_past_the_cache(void* to, const void* from, std::size_t size) {
  HWY_DYNAMIC_DISPATCH(stream_bytes)(static_cast<std::uint8_t*>(to),
                                     static_cast<const std::uint8_t*>(from), size);
}

void widen_halves(Type type, const void* halves, float* floats, std::size_t count, float factor) {
  HWY_DYNAMIC_DISPATCH(widen_all)(type, static_cast<const std::uint16_t*>(halves), floats, count,
                                  factor);
}

void narrow_to_halves(Type type, const float* floats, void* halves, std::size_t count,
                      float divisor) {
  HWY_DYNAMIC_DISPATCH(narrow_all)(type, floats, static_cast<std::uint16_t*>(halves), count,
                                   divisor);
}

}  // namespace tutti::detail
#endif
