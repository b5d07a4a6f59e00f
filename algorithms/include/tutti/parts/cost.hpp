// Helpers for an algorithm's `cost` and `estimate` functions.
#pragma once

#include <bit>
#include <tutti/estimate.hpp>

namespace tutti::parts {

/// ⌈log₂ ranks⌉.
inline int doublings(Rank ranks) {
  return static_cast<int>(std::bit_width(static_cast<unsigned>(ranks - 1)));
}

/// The traffic of `messages` messages that together carry the whole vector `vectors` times.
inline Cost traffic(const Shape& shape, double messages, double vectors) {
  return {messages, vectors * static_cast<double>(shape.size().value)};
}

/// Whether receivers combine or only store in the first phase of the call's collective.
inline Receipt receipt_of(const Estimator& on) {
  return reduces(on.shape().collective) ? Receipt::combines : Receipt::stores;
}

/// The bytes of one rank's block.
inline double block_bytes(const Estimator& on) { return on.bytes() / on.ranks(); }

}  // namespace tutti::parts
