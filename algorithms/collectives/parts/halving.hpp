#pragma once

#include <tutti/algorithm.hpp>

namespace tutti::parts {

/// The reduce-scatter of reduce_scatter/ordered_halving.cpp, and its traffic.
Task ordered_halving(Channel channel, Slice data, Blocks blocks);
Cost ordered_halving_cost(const Shape& shape);

}  // namespace tutti::parts
