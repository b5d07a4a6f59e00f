// Ring reduce-scatter: each block travels once round the ring, gaining a contribution at every
// rank, and ends at its owner.
//
// Cost: (p-1) α + (p-1)/p nβ. Each block starts at another rank, so operands are reordered.
// Source: Patarasuk and Yuan, "Bandwidth optimal all-reduce algorithms for clusters of
// workstations", JPDC 2009.
#include "algorithms/parts/ring.hpp"

namespace tutti {

Task parts::ring_reduce_scatter(Channel channel, Slice data, Blocks blocks) {
  const auto behind = [&](Rank steps) { return around(channel.rank(), -steps, channel.size()); };
  for (Rank step = 1; step < channel.size(); ++step) {
    const Request in =
        channel.recv_combine(behind(1), blocks.of(data, behind(step + 1)), Order::incoming_first);
    const Request out = channel.send(behind(-1), blocks.of(data, behind(step)));
    co_await in;
    co_await out;
  }
}

namespace catalogue {
Algorithm reduce_scatter_ring() {
  return {.collective = Collective::reduce_scatter,
          .name = "ring",
          .run =
              [](Channel channel, Arguments arguments) {
                return parts::ring_reduce_scatter(channel, arguments.data, arguments.blocks);
              },
          .summary = "each block goes once round the ring, gaining contributions",
          .formula = "(p-1) α + (p-1)/p nβ",
          .cost = [](const Shape& shape, const Choice&) { return parts::ring_cost(shape); }};
}
}  // namespace catalogue

}  // namespace tutti
