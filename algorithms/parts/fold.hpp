// Lets an allreduce for 2ⁿ ranks serve any count. With r ranks too many, each of the first r odd
// ranks hands its vector to its left neighbour, rests, and gets the result. Rank order is kept.
#pragma once

#include <bit>
#include <tutti/algorithm.hpp>

namespace tutti::parts {

/// The ranks that stay after folding.
inline Rank folded_size(Rank ranks) {
  return static_cast<Rank>(std::bit_floor(static_cast<unsigned>(ranks)));
}

/// Runs `allreduce` among the ranks that stay.
Task folded(Channel channel, Slice data, Task (*allreduce)(Channel, Slice));

/// The traffic that folding adds.
inline Cost fold_cost(const Shape& shape) {
  const double messages = 2.0 * (shape.ranks() - folded_size(shape.ranks()));
  return {messages, messages * static_cast<double>(shape.size().value)};
}

}  // namespace tutti::parts
