// Ring allreduce: a ring reduce-scatter, then a ring allgather. No algorithm sends fewer bytes.
//
// Cost: 2(p-1) α + 2(p-1)/p nβ. Operands are reordered.
// Source: Patarasuk and Yuan, "Bandwidth optimal all-reduce algorithms for clusters of
// workstations", JPDC 2009.
#include "algorithms/parts/ring.hpp"

namespace tutti {
namespace {

Task run(Channel channel, Arguments arguments) {
  const Blocks blocks{arguments.data.count, channel.size()};
  co_await parts::ring_reduce_scatter(channel, arguments.data, blocks);
  co_await parts::ring_allgather(channel, arguments.data, blocks);
}

Cost cost(const Shape& shape, const Choice& /*choice*/) {
  const Cost half = parts::ring_cost(shape);
  return {2 * half.messages, 2 * half.bytes};
}

}  // namespace

namespace catalogue {
Algorithm allreduce_ring() {
  return {.collective = Collective::allreduce,
          .name = "ring",
          .run = run,
          .summary = "reduce-scatter round a ring, then allgather",
          .formula = "2(p-1) α + 2(p-1)/p nβ",
          .cost = cost};
}
}  // namespace catalogue

}  // namespace tutti
