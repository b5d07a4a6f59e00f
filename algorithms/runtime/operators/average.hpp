// The arithmetic of `average`: numbers are widened, summed, and divided into their own type again.
//
// | Type                     | Sum                                                          |
// | 8-bit integers           | int32, which has room for 2^23 ranks                         |
// | 16- and 32-bit integers  | int64                                                        |
// | 64-bit integers          | 128 bits                                                     |
// | float16, bfloat16        | float, scaled down by a power of two that covers the ranks   |
// | float                    | double                                                       |
// | double                   | two doubles: one for values near overflow, one for all others |
#pragma once

#include <tutti/element.hpp>
#include <tutti/slice.hpp>

namespace tutti::detail {

/// Whether a call averages built-in numbers. Maps and lists go through tutti/detail/mean.hpp.
inline bool is_average(const Element& element) {
  return element.op == Op::average && element.type < Type::custom;
}

/// The element that an average sends: it has the size and the kernel of the sums.
Element sum_element_of(Element averaged);

/// Writes `count` sums of one number each. Up to `ranks` of them can be added without overflow.
void widen_to_sums(Type type, Rank ranks, const void* numbers, void* sums, std::size_t count);

/// Writes the means of `count` sums of `terms` numbers each. `ranks` is as for widen_to_sums.
void divide_sums(Type type, Rank ranks, Rank terms, const void* sums, void* means,
                 std::size_t count);

}  // namespace tutti::detail
