// Reduce-scatter and gather: ordered halving leaves each rank with one block of the result, and a
// binomial tree gathers them. All ranks share the combining.
//
// Cost: (2 log₂p + 1) α + 2nβ, and about 2α + nβ to fold when p is not a power of two. Keeps rank
// order, and gives the same bits as binomial reduce.
// Source: Rabenseifner, "Optimization of collective reduction operations", ICCS 2004.
#include <tutti/parts/knomial.hpp>

#include "algorithms/collectives/parts/halving.hpp"

namespace tutti {
namespace {

Task run_reduce_by_scatter_gather(Channel channel, Arguments arguments) {
  Slice data = arguments.data;
  Scratch writable;
  if (channel.rank() != arguments.root) {
    writable = channel.scratch(data.count);
    co_await channel.copy(writable, data);
    data = writable;
  }
  const Blocks blocks{data.count, channel.size()};
  const parts::KnomialNode node{channel.rank(), channel.size(), arguments.root};
  co_await parts::ordered_halving(channel, data, blocks);
  co_await parts::binomial_gather(channel, &node, blocks.range(data, node.own.first, node.own.last),
                                  blocks);
}

Cost reduce_by_scatter_gather_cost(const Shape& shape, const Choice& /*choice*/) {
  return parts::ordered_halving_cost(shape) + parts::binomial_gather_cost(shape);
}

std::optional<Estimate> estimate_reduce_reduce_scatter_gather(const Estimator& on,
                                                              const Choice& /*choice*/) {
  return on.copy(on.bytes()) + parts::ordered_halving_estimate(on) +
         parts::binomial_blocks_estimate(on, /*up=*/true);
}

}  // namespace

namespace catalogue {
Algorithm reduce_reduce_scatter_gather() {
  return {.collective = Collective::reduce,
          .name = "reduce-scatter-gather",
          .run = run_reduce_by_scatter_gather,
          .summary = "a reduce-scatter by halving, then a binomial gather",
          .traits = {.keeps_order = true, .reproducible = true},
          .formula = "(2 log₂p + 1) α + 2nβ",
          .cost = reduce_by_scatter_gather_cost,
          .estimate = estimate_reduce_reduce_scatter_gather,
          .hints = {.pairs_like_doubling = true},
          .open_mpi = {.name = "rabenseifner", .number = 7}};
}
}  // namespace catalogue

}  // namespace tutti
