// Multi-ring reduce-scatter: each of c channels takes its share of every block round a ring of its
// own. The rings cross between hosts on different adapters.
//
// Cost: (p-1) α + (p-1)/p nβ/c, where β is that of one adapter. Operands are reordered.
// Source: Hu et al., "Demystifying NCCL: an in-depth analysis of GPU communication protocols and
// algorithms", 2025.
#include "algorithms/collectives/parts/multi_ring.hpp"

namespace tutti {
namespace {

Task run_multi_ring_reduce_scatter(Channel channel, Arguments arguments) {
  return parts::on_every_ring(channel, *arguments.choice, [=](Channel lane, parts::Ring ring) {
    return parts::ring_reduce_scatter(lane, ring, arguments.data, arguments.blocks);
  });
}

}  // namespace

namespace catalogue {

Algorithm reduce_scatter_multi_ring() {
  return {.collective = Collective::reduce_scatter,
          .name = "multi-ring",
          .run = run_multi_ring_reduce_scatter,
          .summary = "a ring for each channel, through different adapters",
          .parameters = parts::multi_ring_parameters(),
          .formula = "(p-1) α + (p-1)/p nβ/c",
          .cost = parts::multi_ring_cost,
          .estimate = parts::estimate_multi_ring};
}

}  // namespace catalogue
}  // namespace tutti
