// Ring allgather: every rank passes on the block that it last received.
//
// Cost: (p-1) α + (p-1)/p nβ.
// Source: Thakur, Rabenseifner and Gropp, "Optimization of collective communication operations in
// MPICH", IJHPCA 2005.
#include "algorithms/parts/ring.hpp"

namespace tutti {

Task parts::ring_allgather(Channel channel, Slice data, Blocks blocks) {
  const auto behind = [&](Rank steps) { return around(channel.rank(), -steps, channel.size()); };
  for (Rank step = 1; step < channel.size(); ++step) {
    const Request in = channel.recv(behind(1), blocks.of(data, behind(step)));
    const Request out = channel.send(behind(-1), blocks.of(data, behind(step - 1)));
    co_await in;
    co_await out;
  }
}

namespace catalogue {
Algorithm allgather_ring() {
  return {.collective = Collective::allgather,
          .name = "ring",
          .run =
              [](Channel channel, Arguments arguments) {
                return parts::ring_allgather(channel, arguments.data, arguments.blocks);
              },
          .summary = "every rank passes on the block that it last received",
          .formula = "(p-1) α + (p-1)/p nβ",
          .cost = [](const Shape& shape, const Choice&) { return parts::ring_cost(shape); }};
}
}  // namespace catalogue

}  // namespace tutti
