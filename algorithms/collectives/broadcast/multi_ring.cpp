// Multi-ring broadcast: each of c channels streams its share of the vector from the root, along a
// ring of its own. The rings cross between hosts on different adapters.
//
// Cost: with k segments in all, (p - 2 + k/c)(α + nβ/k), where β is that of one adapter.
// Source: Hu et al., "Demystifying NCCL: an in-depth analysis of GPU communication protocols and
// algorithms", 2025.
#include "algorithms/collectives/parts/multi_ring.hpp"

namespace tutti::catalogue {

Algorithm broadcast_multi_ring() {
  return {.collective = Collective::broadcast,
          .name = "multi-ring",
          .run = parts::broadcast_through_chains,
          .summary = "a chain for each channel, through different adapters",
          .parameters = parts::multi_chain_parameters(),
          .formula = "(p - 2 + k/c)(α + nβ/k)",
          .cost = parts::multi_chain_cost,
          .estimate = parts::estimate_multi_chain};
}

}  // namespace tutti::catalogue
