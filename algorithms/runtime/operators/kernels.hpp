// The loops behind the built-in operators.
#pragma once

#include <tutti/element.hpp>

namespace tutti::detail {

/// The kernel for this processor, or null if the operator does not apply to the type.
Element::Kernel kernel_for(Type type, Op op);

/// As memcpy, but it does not read the destination's cache lines first.
void copy_past_the_cache(void* to, const void* from, std::size_t size);

/// Converts float16 or bfloat16 to float, and multiplies by `factor`.
void widen_halves(Type type, const void* halves, float* floats, std::size_t count, float factor);

/// Divides by `divisor`, and rounds to float16 or bfloat16. Finite values stay finite.
void narrow_to_halves(Type type, const float* floats, void* halves, std::size_t count,
                      float divisor);

}  // namespace tutti::detail
