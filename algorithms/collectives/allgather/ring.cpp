// Ring allgather: every rank passes on the block that it last received.
//
// Cost: (p-1) α + (p-1)/p nβ.
// Source: Thakur, Rabenseifner and Gropp, "Optimization of collective communication operations in
// MPICH", IJHPCA 2005.
#include <tutti/parts/ring.hpp>

namespace tutti {

Task parts::ring_allgather(NestedChannel channel, Ring ring, Slice data, Blocks blocks,
                           Rank complete) {
  const Rank previous = ring.previous();
  const Rank next = ring.next();
  for (const Rank step : Steps{channel, 1, channel.size(), Steps::Kind::alike}) {
    Request in;
    Request out;
    if (next != complete) out = channel.send(next, ring.block_behind(step - 1, data, blocks));
    if (channel.rank() != complete)
      in = channel.recv(previous, ring.block_behind(step, data, blocks));
    co_await in;
    co_await out;
  }
}

namespace {

Task run_ring_allgather(Channel channel, Arguments arguments) {
  const parts::Ring ring{channel, *arguments.choice};
  return parts::ring_allgather(channel, ring, arguments.data, arguments.blocks);
}

Cost ring_allgather_cost(const Shape& shape, const Choice& /*choice*/) {
  return parts::ring_cost(shape);
}

}  // namespace

namespace catalogue {
Algorithm allgather_ring() {
  return {.collective = Collective::allgather,
          .name = "ring",
          .run = run_ring_allgather,
          .summary = "every rank passes on the block that it last received",
          .parameters = {parts::order_parameter()},
          .formula = "(p-1) α + (p-1)/p nβ",
          .cost = ring_allgather_cost,
          .estimate = parts::estimate_ring,
          .open_mpi = {.name = "ring", .number = 4}};
}
}  // namespace catalogue

}  // namespace tutti
