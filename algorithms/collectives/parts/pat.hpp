// Parallel aggregated trees: every block has a binomial tree, and all trees advance together. In an
// allgather the distance halves in each round while the blocks double, so the longest messages go
// to the nearest ranks. A reduce-scatter is the same backwards.
//
//   8 ranks, rank 0 sends    block 0 to rank 4,   0 4 to rank 2,   0 6 4 2 to rank 1
//
// Source: Jeaugey, "PAT: a new algorithm for all-gather and reduce-scatter operations at scale",
// 2025.
#pragma once

#include <tutti/estimate.hpp>

namespace tutti::parts {

/// `blocks`: the most that one message holds.
Parameter aggregation_parameter();

Task pat_allgather(Channel channel, Arguments arguments);
Task pat_reduce_scatter(Channel channel, Arguments arguments);

/// Of either collective.
Cost pat_cost(const Shape& shape, const Choice& choice);
std::optional<Estimate> estimate_pat(const Estimator& on, const Choice& choice);

}  // namespace tutti::parts
