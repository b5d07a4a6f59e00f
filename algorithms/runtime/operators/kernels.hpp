// The loops behind the built-in operators.
#pragma once

#include <tutti/element.hpp>
#include <tutti/slice.hpp>

namespace tutti::detail {

/// The kernel for this processor, or null if the operator does not apply to the type.
Element::Kernel kernel_for(Type type, Op op);

/// As memcpy, but it does not read the destination's cache lines first.
void copy_past_the_cache(void* to, const void* from, std::size_t size);

/// The last step of `average`. Integers round towards zero.
void divide(Type type, void* data, std::size_t count, Rank divisor);

}  // namespace tutti::detail
