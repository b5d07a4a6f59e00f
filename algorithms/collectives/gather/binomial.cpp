// Binomial gather: every rank collects its subtree's blocks and sends them up as one message.
//
// Cost: ⌈log₂p⌉ α + (p-1)/p nβ, in p-1 messages that carry about n/2 log₂p bytes.
// Source: Chan, Heimlich, Purkayastha and van de Geijn, "Collective communication: theory,
// practice, and experience", CCPE 2007.
#include <tutti/parts/cost.hpp>
#include <tutti/parts/knomial.hpp>

namespace tutti {
namespace {

Task run_binomial_gather(Channel channel, Arguments arguments) {
  const Rank rank = channel.rank();
  const Blocks blocks = arguments.blocks;
  const parts::KnomialNode node{rank, channel.size(), arguments.root};
  if (rank == arguments.root || node.children.empty()) {
    co_await parts::binomial_gather(channel, &node, arguments.data, blocks);
    co_return;
  }
  const Scratch held =
      channel.scratch(blocks.offset(node.own.last) - blocks.offset(node.own.first));
  const Slice own = parts::blocks_within(node, held, blocks, {rank, rank, rank + 1});
  co_await channel.copy(own, arguments.data);
  co_await parts::binomial_gather(channel, &node, held, blocks);
}

Cost binomial_gather_cost(const Shape& shape, const Choice& /*choice*/) {
  return parts::binomial_gather_cost(shape);
}

std::optional<Estimate> estimate_gather_binomial(const Estimator& on, const Choice& /*choice*/) {
  return parts::binomial_blocks_estimate(on, /*up=*/true) + on.copy(parts::block_bytes(on));
}

}  // namespace

namespace catalogue {
Algorithm gather_binomial() {
  return {.collective = Collective::gather,
          .name = "binomial",
          .run = run_binomial_gather,
          .summary = "blocks travel up a binomial tree",
          .formula = "⌈log₂p⌉ α + (p-1)/p nβ",
          .cost = binomial_gather_cost,
          .estimate = estimate_gather_binomial,
          .hints = {.wins_ties = true}};
}
}  // namespace catalogue

}  // namespace tutti
