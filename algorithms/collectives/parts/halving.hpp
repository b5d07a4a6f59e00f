#pragma once

#include <tutti/estimate.hpp>

namespace tutti::parts {

/// The reduce-scatter of reduce_scatter/ordered_halving.cpp, its traffic and its time.
Task ordered_halving(Channel channel, Slice data, Blocks blocks);
Cost ordered_halving_cost(const Shape& shape);
Estimate ordered_halving_estimate(const Estimator& on);

}  // namespace tutti::parts
