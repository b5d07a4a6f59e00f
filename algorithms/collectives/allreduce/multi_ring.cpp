// Multi-ring allreduce: each of c channels takes its share of the vector round a ring of its own.
// The rings cross between hosts on different adapters, so that all carry traffic at once.
//
// Cost: 2(p-1) α + 2(p-1)/p nβ/c, where β is that of one adapter. Operands are reordered.
// Source: Hu et al., "Demystifying NCCL: an in-depth analysis of GPU communication protocols and
// algorithms", 2025.
#include "algorithms/collectives/parts/multi_ring.hpp"

namespace tutti {
namespace {

Task run_multi_ring_allreduce(Channel channel, Arguments arguments) {
  return parts::on_every_ring(channel, *arguments.choice, [=](Channel lane, parts::Ring ring) {
    return parts::ring_allreduce(lane, ring, arguments.data);
  });
}

Cost multi_ring_allreduce_cost(const Shape& shape, const Choice& choice) {
  return 2 * parts::multi_ring_cost(shape, choice);
}

}  // namespace

namespace catalogue {

Algorithm allreduce_multi_ring() {
  return {.collective = Collective::allreduce,
          .name = "multi-ring",
          .run = run_multi_ring_allreduce,
          .summary = "a ring for each channel, through different adapters",
          .parameters = parts::multi_ring_parameters(),
          .formula = "2(p-1) α + 2(p-1)/p nβ/c",
          .cost = multi_ring_allreduce_cost,
          .estimate = parts::estimate_multi_ring};
}

}  // namespace catalogue
}  // namespace tutti
