// Scatter and allgather: the root scatters the vector down a binomial tree, and the ranks pass the
// blocks round a ring. Nothing is sent back to the root.
//
// Cost: (⌈log₂p⌉ + p - 1) α + 2(p-1)/p nβ.
// Source: Chan, Heimlich, Purkayastha and van de Geijn, "Collective communication: theory,
// practice, and experience", CCPE 2007.
#include <tutti/parts/knomial.hpp>
#include <tutti/parts/ring.hpp>

namespace tutti {
namespace {

Task run_scatter_allgather_broadcast(Channel channel, Arguments arguments) {
  const Slice data = arguments.data;
  const Blocks blocks{data.count, channel.size()};
  const parts::KnomialNode node{channel.rank(), channel.size(), arguments.root};
  const parts::Ring ring{channel, *arguments.choice};
  co_await parts::binomial_scatter(channel, &node,
                                   blocks.range(data, node.own.first, node.own.last), blocks);
  co_await parts::ring_allgather(channel, ring, data, blocks, arguments.root);
}

Cost scatter_allgather_broadcast_cost(const Shape& shape, const Choice& /*choice*/) {
  const double others = shape.ranks() - 1;
  return parts::binomial_gather_cost(shape) +
         parts::traffic(shape, others * others, others * others / shape.ranks());
}

std::optional<Estimate> estimate_broadcast_scatter_allgather(const Estimator& on,
                                                             const Choice& choice) {
  return parts::binomial_blocks_estimate(on, /*up=*/false) +
         parts::ring_estimate(on, parts::open_ring_pattern(on.group(), choice));
}

}  // namespace

namespace catalogue {
Algorithm broadcast_scatter_allgather() {
  return {.collective = Collective::broadcast,
          .name = "scatter-allgather",
          .run = run_scatter_allgather_broadcast,
          .summary = "a binomial scatter, then a ring allgather",
          .parameters = {parts::order_parameter()},
          .formula = "(⌈log₂p⌉ + p - 1) α + 2(p-1)/p nβ",
          .cost = scatter_allgather_broadcast_cost,
          .estimate = estimate_broadcast_scatter_allgather,
          .open_mpi = {.name = "scatter_allgather_ring",
                       .number = 9,
                       .hazard = OpenMpiAlgorithm::Hazard::mixed_datatypes}};
}
}  // namespace catalogue

}  // namespace tutti
