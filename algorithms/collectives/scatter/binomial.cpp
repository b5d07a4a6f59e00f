// Binomial scatter: every rank gets its subtree's blocks as one message and hands them down.
//
// Cost: ⌈log₂p⌉ α + (p-1)/p nβ, in p-1 messages that carry about n/2 log₂p bytes.
// Source: Chan, Heimlich, Purkayastha and van de Geijn, "Collective communication: theory,
// practice, and experience", CCPE 2007.
#include <tutti/parts/cost.hpp>
#include <tutti/parts/knomial.hpp>

namespace tutti {
namespace {

Task run_binomial_scatter(Channel channel, Arguments arguments) {
  const Rank rank = channel.rank();
  const Blocks blocks = arguments.blocks;
  const parts::KnomialNode node{rank, channel.size(), arguments.root};
  if (rank == arguments.root || node.children.empty()) {
    co_await parts::binomial_scatter(channel, &node, arguments.data, blocks);
    co_return;
  }
  const Scratch held =
      channel.scratch(blocks.offset(node.own.last) - blocks.offset(node.own.first));
  const Slice own = parts::blocks_within(node, held, blocks, {rank, rank, rank + 1});
  co_await parts::binomial_scatter(channel, &node, held, blocks);
  co_await channel.copy(arguments.data, own);
}

Cost binomial_scatter_cost(const Shape& shape, const Choice& /*choice*/) {
  return parts::binomial_gather_cost(shape);
}

std::optional<Estimate> estimate_scatter_binomial(const Estimator& on, const Choice& /*choice*/) {
  return parts::binomial_blocks_estimate(on, /*up=*/false) + on.copy(parts::block_bytes(on));
}

}  // namespace

namespace catalogue {
Algorithm scatter_binomial() {
  return {.collective = Collective::scatter,
          .name = "binomial",
          .run = run_binomial_scatter,
          .summary = "blocks travel down a binomial tree",
          .formula = "⌈log₂p⌉ α + (p-1)/p nβ",
          .cost = binomial_scatter_cost,
          .estimate = estimate_scatter_binomial,
          .hints = {.wins_ties = true}};
}
}  // namespace catalogue

}  // namespace tutti
