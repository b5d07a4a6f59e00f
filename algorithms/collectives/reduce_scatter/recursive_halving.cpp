// Recursive halving: ranks half the job apart swap halves of the vector and combine the half that
// holds their own block; then ranks a quarter apart, and so on.
//
// Cost: log₂p α + (p-1)/p nβ, and α + nβ and α + nβ/p to fold when p is not a power of two. The
// farthest ranks pair first, so operands are reordered, though always in the same way.
// Source: Thakur, Rabenseifner and Gropp, "Optimization of collective communication operations in
// MPICH", IJHPCA 2005.
#include <tutti/parts/fold.hpp>

namespace tutti {
namespace {

Task halve(Channel channel, parts::FoldedVector vector) {
  for (Rank bit = channel.size() / 2; bit > 0; bit /= 2) {
    const Rank peer = channel.rank() ^ bit;
    const Order order = peer < channel.rank() ? Order::incoming_first : Order::local_first;
    const Request out = channel.send(peer, vector.range(peer & -bit, bit));
    const Request in = channel.recv_combine(peer, vector.range(channel.rank() & -bit, bit), order);
    co_await in;
    co_await out;
  }
}

Task run_recursive_halving_reduce_scatter(Channel channel, Arguments arguments) {
  return parts::folded_reduce_scatter(channel, {arguments.data, arguments.blocks}, halve);
}

Cost recursive_halving_reduce_scatter_cost(const Shape& shape, const Choice& /*choice*/) {
  return parts::halving_cost(shape);
}

std::optional<Estimate> estimate_reduce_scatter_recursive_halving(const Estimator& on,
                                                                  const Choice& /*choice*/) {
  return parts::halving_estimate(on, parts::halving_pattern());
}

}  // namespace

namespace catalogue {
Algorithm reduce_scatter_recursive_halving() {
  return {.collective = Collective::reduce_scatter,
          .name = "recursive-halving",
          .run = run_recursive_halving_reduce_scatter,
          .summary = "ranks swap halves at halving distances",
          .traits = {.reproducible = true},
          .formula = "log₂p α + (p-1)/p nβ",
          .cost = recursive_halving_reduce_scatter_cost,
          .estimate = estimate_reduce_scatter_recursive_halving,
          .hints = {.wins_ties = true},
          .open_mpi = {.name = "recursive_halving",
                       .number = 2,
                       .hazard = OpenMpiAlgorithm::Hazard::non_commutative_operators}};
}
}  // namespace catalogue

}  // namespace tutti
