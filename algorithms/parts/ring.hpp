// The two halves of every ring algorithm.
#pragma once

#include <tutti/algorithm.hpp>

namespace tutti::parts {

/// The rank `steps` places further round a ring of `ranks`; `steps` lies in [-ranks, ranks].
inline Rank around(Rank rank, Rank steps, Rank ranks) { return (rank + steps + ranks) % ranks; }

Task ring_reduce_scatter(Channel channel, Slice data, Blocks blocks);
Task ring_allgather(Channel channel, Slice data, Blocks blocks);

/// The traffic of either half.
inline Cost ring_cost(const Shape& shape) {
  const double p = shape.ranks();
  return {p * (p - 1), (p - 1) * static_cast<double>(shape.size().value)};
}

}  // namespace tutti::parts
