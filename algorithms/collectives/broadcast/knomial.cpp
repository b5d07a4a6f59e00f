// K-nomial broadcast: in each round, every rank that has the vector sends it to r-1 that have not.
// Fewer rounds than binomial, for short vectors on networks whose latency exceeds the cost of a
// send.
//
// Cost: with radix r, ⌈log_r p⌉ (α + (r-1) nβ).
// Source: folklore; MPICH and Open MPI both have it.
#include <tutti/parts/cost.hpp>
#include <tutti/parts/knomial.hpp>

namespace tutti {
namespace {

Task run_knomial_broadcast(Channel channel, Arguments arguments) {
  const std::size_t flat = static_cast<std::size_t>(channel.size()) + 1;
  const auto radix = static_cast<Rank>(std::min(arguments.choice->number("radix"), flat));
  return parts::knomial_broadcast(channel, arguments.data, arguments.root, radix);
}

Cost knomial_broadcast_cost(const Shape& shape, const Choice& /*choice*/) {
  return parts::traffic(shape, shape.ranks() - 1, shape.ranks() - 1);
}

std::optional<Estimate> estimate_broadcast_knomial(const Estimator& on, const Choice& choice) {
  return parts::knomial_estimate(on, choice.number("radix"));
}

}  // namespace

namespace catalogue {
Algorithm broadcast_knomial() {
  return {.collective = Collective::broadcast,
          .name = "knomial",
          .run = run_knomial_broadcast,
          .summary = "the ranks that have the vector multiply by the radix in each round",
          .parameters = {{.name = "radix",
                          .default_value = "4",
                          .help = "one more than the sends of a round",
                          .minimum = 2}},
          .formula = "⌈log_r p⌉ (α + (r-1) nβ)",
          .cost = knomial_broadcast_cost,
          .estimate = estimate_broadcast_knomial,
          .open_mpi = {.name = "knomial", .number = 7, .settings = {"radix=4"}}};
}
}  // namespace catalogue

}  // namespace tutti
