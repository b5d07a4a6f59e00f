// Ring reduce-scatter: each block travels once round the ring, gaining a contribution at every
// rank, and ends at its owner.
//
// Cost: (p-1) α + (p-1)/p nβ. Each block starts at another rank, so operands are reordered.
// Source: Patarasuk and Yuan, "Bandwidth optimal all-reduce algorithms for clusters of
// workstations", JPDC 2009.
#include <tutti/parts/ring.hpp>

namespace tutti {

Task parts::ring_reduce_scatter(NestedChannel channel, Ring ring, Slice data, Blocks blocks) {
  const Rank previous = ring.previous();
  const Rank next = ring.next();
  for (const Rank step : Steps{channel, 1, channel.size(), Steps::Kind::alike}) {
    const Request out = channel.send(next, ring.block_behind(step, data, blocks));
    const Request in = channel.recv_combine(previous, ring.block_behind(step + 1, data, blocks),
                                            Order::incoming_first);
    co_await in;
    co_await out;
  }
}

namespace {

Task run_ring_reduce_scatter(Channel channel, Arguments arguments) {
  const parts::Ring ring{channel, *arguments.choice};
  return parts::ring_reduce_scatter(channel, ring, arguments.data, arguments.blocks);
}

Cost ring_reduce_scatter_cost(const Shape& shape, const Choice& /*choice*/) {
  return parts::ring_cost(shape);
}

}  // namespace

namespace catalogue {
Algorithm reduce_scatter_ring() {
  return {.collective = Collective::reduce_scatter,
          .name = "ring",
          .run = run_ring_reduce_scatter,
          .summary = "each block goes once round the ring, gaining contributions",
          .parameters = {parts::order_parameter()},
          .formula = "(p-1) α + (p-1)/p nβ",
          .cost = ring_reduce_scatter_cost,
          .estimate = parts::estimate_ring,
          .open_mpi = {.name = "ring",
                       .number = 3,
                       .hazard = OpenMpiAlgorithm::Hazard::non_commutative_operators}};
}
}  // namespace catalogue

}  // namespace tutti
