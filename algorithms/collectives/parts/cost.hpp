// The terms in which algorithms state their traffic.
#pragma once

#include <bit>
#include <tutti/algorithm.hpp>

namespace tutti::parts {

/// ⌈log₂ ranks⌉.
inline int doublings(Rank ranks) {
  return static_cast<int>(std::bit_width(static_cast<unsigned>(ranks - 1)));
}

/// `messages` that together carry the whole vector `vectors` times.
inline Cost traffic(const Shape& shape, double messages, double vectors) {
  return {messages, vectors * static_cast<double>(shape.size().value)};
}

}  // namespace tutti::parts
