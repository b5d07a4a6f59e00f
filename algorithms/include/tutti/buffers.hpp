// Wrappers that say more about a collective's argument than its type does.
#pragma once

#include <cstddef>
#include <ranges>
#include <span>

namespace tutti {

/// As the input of a call: the data is already in the output, at the place of this rank's block.
inline constexpr struct InPlace {
} in_place;

template <class T>
struct Blocked {
  std::span<T> items;
  std::span<const std::size_t> counts;
  std::span<const std::size_t> offsets;
};

/// A whole vector whose blocks differ in length. Every rank passes the counts, also one that does
/// not hold the vector. Blocks lie back to back or, in gather and scatter, at the root's `offsets`.
template <std::ranges::borrowed_range Range>
auto blocks(Range&& items, std::span<const std::size_t> counts,
            std::span<const std::size_t> offsets = {}) {
  return Blocked<std::remove_reference_t<std::ranges::range_reference_t<Range>>>{items, counts,
                                                                                 offsets};
}

template <class T>
struct Whole {
  T* value;
};

/// A container as one value, so that its length travels with it: `broadcast(whole(list), 0)`.
template <class T>
Whole<T> whole(T& value) {
  return {&value};
}

}  // namespace tutti
