// Binomial broadcast: in each round, every rank that has the vector sends it to one that has not.
//
// Cost: ⌈log₂p⌉ (α + nβ).
// Source: Thakur, Rabenseifner and Gropp, "Optimization of collective communication operations in
// MPICH", IJHPCA 2005.
#include <tutti/parts/cost.hpp>
#include <tutti/parts/knomial.hpp>

namespace tutti {
namespace {

Task run_binomial_broadcast(Channel channel, Arguments arguments) {
  return parts::knomial_broadcast(channel, arguments.data, arguments.root, 2);
}

Cost binomial_broadcast_cost(const Shape& shape, const Choice& /*choice*/) {
  return parts::traffic(shape, shape.ranks() - 1, shape.ranks() - 1);
}

std::optional<Estimate> estimate_broadcast_binomial(const Estimator& on, const Choice& /*choice*/) {
  return parts::knomial_estimate(on, 2);
}

}  // namespace

namespace catalogue {
Algorithm broadcast_binomial() {
  return {.collective = Collective::broadcast,
          .name = "binomial",
          .run = run_binomial_broadcast,
          .summary = "the ranks that have the vector double in each round",
          .formula = "⌈log₂p⌉ (α + nβ)",
          .cost = binomial_broadcast_cost,
          .estimate = estimate_broadcast_binomial,
          .hints = {.wins_ties = true},
          .open_mpi = {.name = "binomial", .number = 6}};
}
}  // namespace catalogue

}  // namespace tutti
