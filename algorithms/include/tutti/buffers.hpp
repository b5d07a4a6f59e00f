// Wrappers that tell a collective how to treat an argument.
#pragma once

#include <cstddef>
#include <ranges>
#include <span>

namespace tutti {

/// Pass it as the input, like MPI_IN_PLACE: this rank's data is already in its block of the output.
inline constexpr struct InPlace {
} in_place;

template <class T>
struct Blocked {
  std::span<T> items;
  std::span<const std::size_t> counts;
  std::span<const std::size_t> offsets;
};

/// Marks a vector whose blocks differ in length, as in MPI's v-collectives. Every rank passes the
/// counts, even if it does not hold the vector. Blocks are contiguous or, in gather and scatter, at
/// the root's `offsets`.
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

/// Treats a container as one value, so that its length is sent too: `broadcast(whole(list), 0)`.
template <class T>
Whole<T> whole(T& value) {
  return {&value};
}

}  // namespace tutti
