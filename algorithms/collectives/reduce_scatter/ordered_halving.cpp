// Ordered halving: recursive halving in which the nearest ranks pair first, so that operands stay
// in rank order. A rank then ends with the block whose number is its own with the bits reversed,
// and one more swap brings the blocks home.
//
//   rank      0     1     2     3
//   0↔1 2↔3   ab..  ..cd  ab..  ..cd
//   0↔2 1↔3   a...  ..c.  .b..  ...d
//   1↔2       a...  .b..  ..c.  ...d
//
// Cost: (log₂p + 1) α + nβ, and α + nβ and α + nβ/p to fold when p is not a power of two. It gives
// the same bits as allreduce by recursive doubling.
// Source: Träff, "An improved algorithm for (non-commutative) reduce-scatter with an application",
// EuroPVM/MPI 2005, which permutes the blocks first instead.
#include <tutti/parts/fold.hpp>

#include "algorithms/collectives/parts/halving.hpp"

namespace tutti {
namespace {

Rank reversed(Rank rank, Rank ranks) {
  Rank result = 0;
  for (Rank bit = 1; bit < ranks; bit *= 2) result = (2 * result) + ((rank / bit) % 2);
  return result;
}

Task halve_and_swap(Channel channel, parts::FoldedVector vector) {
  const Rank rank = channel.rank();
  const Rank held = reversed(rank, channel.size());
  for (Rank bit = 1; bit < channel.size(); bit *= 2) {
    const Rank peer = rank ^ bit;
    const Rank half = channel.size() / (2 * bit);
    const Rank kept = held & -half;
    const Order order = peer < rank ? Order::incoming_first : Order::local_first;
    const Request out = channel.send(peer, vector.range(kept ^ half, half));
    const Request in = channel.recv_combine(peer, vector.range(kept, half), order);
    co_await in;
    co_await out;
  }
  if (held == rank) co_return;
  const Request out = channel.send(held, vector.range(held, 1));
  const Request in = channel.recv(held, vector.range(rank, 1));
  co_await in;
  co_await out;
}

Task run_ordered_halving_reduce_scatter(Channel channel, Arguments arguments) {
  return parts::ordered_halving(channel, arguments.data, arguments.blocks);
}

Cost ordered_halving_reduce_scatter_cost(const Shape& shape, const Choice& /*choice*/) {
  return parts::ordered_halving_cost(shape);
}

std::optional<Estimate> estimate_reduce_scatter_ordered_halving(const Estimator& on,
                                                                const Choice& /*choice*/) {
  return parts::ordered_halving_estimate(on);
}

}  // namespace

Task parts::ordered_halving(Channel channel, Slice data, Blocks blocks) {
  return folded_reduce_scatter(channel, {data, blocks}, halve_and_swap);
}

Estimate parts::ordered_halving_estimate(const Estimator& on) {
  const auto list_halves = [](const Group& group, int /*argument*/, std::vector<Flow>& flows) {
    const Rank stayers = folded_size(group.size());
    for (Rank bit = 1, half = stayers / 2; bit < stayers; bit *= 2, half /= 2) {
      for (Rank i = 0; i < stayers; ++i) {
        const Rank given = (reversed(i, stayers) & -half) ^ half;
        flows.push_back(folded_flow(group.size(), i, i ^ bit, given, half, bit));
      }
    }
  };
  const auto list_swaps = [](const Group& group, int /*argument*/, std::vector<Flow>& flows) {
    const Rank stayers = folded_size(group.size());
    for (Rank i = 0; i < stayers; ++i) {
      const Rank held = reversed(i, stayers);
      flows.push_back(folded_flow(group.size(), i, held, held, 1, 0));
    }
  };
  return halving_estimate(on, {list_halves}) + on.rounds({list_swaps}, on.bytes());
}

Cost parts::ordered_halving_cost(const Shape& shape) {
  const Rank ranks = shape.ranks();
  Cost all = halving_cost(shape);
  for (Rank stayer = 0; stayer < folded_size(ranks); ++stayer) {
    if (reversed(stayer, folded_size(ranks)) == stayer) continue;
    const double blocks = unfolded(stayer + 1, ranks) - unfolded(stayer, ranks);
    all = all + traffic(shape, 1, blocks / ranks);
  }
  return all;
}

namespace catalogue {
Algorithm reduce_scatter_ordered_halving() {
  return {.collective = Collective::reduce_scatter,
          .name = "ordered-halving",
          .run = run_ordered_halving_reduce_scatter,
          .summary = "halving that keeps operands in rank order",
          .traits = {.keeps_order = true, .reproducible = true},
          .formula = "(log₂p + 1) α + nβ",
          .cost = ordered_halving_reduce_scatter_cost,
          .estimate = estimate_reduce_scatter_ordered_halving,
          .hints = {.pairs_like_doubling = true},
          .open_mpi = {.name = "butterfly", .number = 4}};
}
}  // namespace catalogue

}  // namespace tutti
