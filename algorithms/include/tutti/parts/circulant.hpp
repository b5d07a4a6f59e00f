// Rounds in which every rank sends a run of blocks the same distance round a ring. A run that wraps
// past the last block goes as two messages, which spares rotating the vector.
#pragma once

#include <tutti/algorithm.hpp>
#include <tutti/parts/cost.hpp>
#include <vector>

namespace tutti::parts {

/// The rank `distance` ahead stands for blocks [its own, its own + `run`). This rank gets its
/// copies of them.
Task fetch_run(NestedChannel channel, Slice data, Blocks blocks, Rank distance, Rank run);

Task circulant_reduce_scatter(NestedChannel channel, Slice data, Blocks blocks);
/// The same rounds backwards.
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
