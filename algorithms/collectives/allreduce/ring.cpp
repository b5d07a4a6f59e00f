// Ring allreduce: a ring reduce-scatter, then a ring allgather. No algorithm sends fewer bytes.
//
// Cost: 2(p-1) α + 2(p-1)/p nβ. Operands are reordered.
// Source: Patarasuk and Yuan, "Bandwidth optimal all-reduce algorithms for clusters of
// workstations", JPDC 2009.
#include <tutti/parts/ring.hpp>

namespace tutti {

Task parts::ring_allreduce(NestedChannel channel, Ring ring, Slice data) {
  const Blocks blocks{data.count, channel.size()};
  co_await ring_reduce_scatter(channel, ring, data, blocks);
  co_await ring_allgather(channel, ring, data, blocks);
}

namespace {

Task run_ring_allreduce(Channel channel, Arguments arguments) {
  return parts::ring_allreduce(channel, {channel, *arguments.choice}, arguments.data);
}

Cost ring_allreduce_cost(const Shape& shape, const Choice& /*choice*/) {
  return 2 * parts::ring_cost(shape);
}

}  // namespace

namespace catalogue {
Algorithm allreduce_ring() {
  return {.collective = Collective::allreduce,
          .name = "ring",
          .run = run_ring_allreduce,
          .summary = "reduce-scatter round a ring, then allgather",
          .parameters = {parts::order_parameter()},
          .formula = "2(p-1) α + 2(p-1)/p nβ",
          .cost = ring_allreduce_cost,
          .estimate = parts::estimate_ring,
          .open_mpi = {.name = "ring",
                       .number = 4,
                       .hazard = OpenMpiAlgorithm::Hazard::non_commutative_operators}};
}
}  // namespace catalogue

}  // namespace tutti
