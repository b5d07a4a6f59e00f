// Recursive doubling: in round k, ranks that differ in bit k swap all the blocks that they have.
//
// Cost: log₂p α + (p-1)/p nβ, and as much as 2α + nβ to fold when p is not a power of two.
// Source: Thakur, Rabenseifner and Gropp, "Optimization of collective communication operations in
// MPICH", IJHPCA 2005.
#include <tutti/parts/fold.hpp>

namespace tutti {
namespace {

Task swap_runs(Channel channel, parts::FoldedVector vector) {
  for (Rank bit = 1; bit < channel.size(); bit *= 2) {
    const Rank peer = channel.rank() ^ bit;
    const Request out = channel.send(peer, vector.range(channel.rank() & -bit, bit));
    const Request in = channel.recv(peer, vector.range(peer & -bit, bit));
    co_await in;
    co_await out;
  }
}

Task folded_allgather(Channel channel, Slice data, Blocks blocks) {
  const Rank odd = channel.rank() | 1;
  const Slice before = blocks.range(data, 0, odd);
  const Slice after = blocks.range(data, odd + 1, channel.size());
  if (channel.rank() == odd) {
    co_await channel.send(odd - 1, blocks.of(data, odd));
    const Request first = channel.recv(odd - 1, before);
    co_await channel.recv(odd - 1, after);
    co_await first;
  } else {
    co_await channel.recv(odd, blocks.of(data, odd));
    co_await swap_runs(parts::among_stayers(channel), {data, blocks});
    const Request first = channel.send(odd, before);
    co_await channel.send(odd, after);
    co_await first;
  }
}

Task run_recursive_doubling_allgather(Channel channel, Arguments arguments) {
  if (parts::is_paired(channel.rank(), channel.size())) {
    return folded_allgather(channel, arguments.data, arguments.blocks);
  }
  return swap_runs(parts::among_stayers(channel), {arguments.data, arguments.blocks});
}

Cost recursive_doubling_allgather_cost(const Shape& shape, const Choice& /*choice*/) {
  const Rank stayers = parts::folded_size(shape.ranks());
  const double pairs = shape.ranks() - stayers;
  return parts::traffic(shape, (1.0 * stayers * parts::doublings(stayers)) + (3 * pairs),
                        shape.ranks() - 1);
}

std::optional<Estimate> estimate_allgather_recursive_doubling(const Estimator& on,
                                                              const Choice& /*choice*/) {
  const double block = parts::block_bytes(on);
  return parts::fold_estimate(on, block) +
         on.rounds(parts::halving_pattern(/*backwards=*/true), on.bytes()) +
         parts::unfold_estimate(on, on.bytes() - block);
}

}  // namespace

namespace catalogue {
Algorithm allgather_recursive_doubling() {
  return {.collective = Collective::allgather,
          .name = "recursive-doubling",
          .run = run_recursive_doubling_allgather,
          .summary = "ranks swap all that they have at doubling distances",
          .formula = "log₂p α + (p-1)/p nβ",
          .cost = recursive_doubling_allgather_cost,
          .estimate = estimate_allgather_recursive_doubling,
          .hints = {.wins_ties = true},
          .open_mpi = {.name = "recursive_doubling", .number = 3}};
}
}  // namespace catalogue

}  // namespace tutti
