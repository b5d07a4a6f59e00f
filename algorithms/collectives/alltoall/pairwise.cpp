// Pairwise alltoall: in step s every rank sends to the rank s ahead and hears from the one s
// behind.
//
// Cost: (p-1) α + (p-1)/p nβ.
// Source: Thakur, Rabenseifner and Gropp, "Optimization of collective communication operations in
// MPICH", IJHPCA 2005.
#include <tutti/parts/ring.hpp>

#include "algorithms/selection/shifts.hpp"

namespace tutti {
namespace {

Task run_pairwise_alltoall(Channel channel, Arguments arguments) {
  const Rank rank = channel.rank();
  const auto outgoing = [&](Rank to) { return arguments.input_blocks.of(arguments.input, to); };
  const auto incoming = [&](Rank from) { return arguments.blocks.of(arguments.data, from); };
  for (const Rank step : Steps{channel, 1, channel.size()}) {
    const Rank to = parts::around(rank, step, channel.size());
    const Rank from = parts::around(rank, -step, channel.size());
    const Request out = channel.send(to, outgoing(to));
    const Request in = channel.recv(from, incoming(from));
    co_await in;
    co_await out;
  }
  co_await channel.copy(incoming(rank), outgoing(rank));
}

std::optional<Estimate> estimate_alltoall_pairwise(const Estimator& on, const Choice& /*choice*/) {
  const double times = (on.ranks() - 1.0) / selection::sampled_shifts(on.ranks());
  return (times * on.rounds(selection::shifts_in_turn, parts::block_bytes(on))) +
         on.copy(parts::block_bytes(on));
}

}  // namespace

namespace catalogue {
Algorithm alltoall_pairwise() {
  return {.collective = Collective::alltoall,
          .name = "pairwise",
          .run = run_pairwise_alltoall,
          .summary = "one direct exchange a step",
          .formula = "(p-1) α + (p-1)/p nβ",
          .cost = [](const Shape& shape, const Choice&) { return parts::ring_cost(shape); },
          .estimate = estimate_alltoall_pairwise,
          .open_mpi = {.name = "pairwise", .number = 2}};
}
}  // namespace catalogue

}  // namespace tutti
