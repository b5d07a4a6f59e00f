// Rounds in which every rank sends a run of consecutive blocks the same distance around a ring. A
// run that wraps past the last block is sent as two messages, which avoids rotating the vector.
#pragma once

#include <tutti/algorithm.hpp>
#include <tutti/parts/cost.hpp>
#include <vector>

namespace tutti::parts {

/// Receives `run` blocks from the rank r that is `distance` ahead: blocks [r, r + `run`). Sends
/// this rank's own run to the rank that is as far behind.
Task fetch_run(NestedChannel channel, Slice data, Blocks blocks, Rank distance, Rank run);

Task circulant_reduce_scatter(NestedChannel channel, Slice data, Blocks blocks);
/// Runs the rounds of circulant_reduce_scatter in reverse.
Task circulant_allgather(NestedChannel channel, Slice data, Blocks blocks);

/// The traffic of ⌈log₂p⌉ rounds whose runs add up to p-1 blocks. A run of m wraps on m-1 ranks.
inline Cost circulant_cost(const Shape& shape) {
  const double others = shape.ranks() - 1;
  return traffic(shape, others * (doublings(shape.ranks()) + 1), others);
}

/// Lists a round in which each rank sends a run of blocks to the one `distance` ahead. The run
/// starts `first` ahead of the sender.
void list_runs(const Group& group, std::vector<Flow>& flows, int round, Rank distance, Rank first,
               Rank run);
/// The rounds of the reduce-scatter.
Pattern circulant_pattern();

}  // namespace tutti::parts
