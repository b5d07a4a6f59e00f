// Chain: segments stream from the root through all ranks in turn. Every link carries the vector
// once, so for very long vectors nothing is faster.
//
// Cost: with k segments, (p - 2 + k)(α + nβ/k). (p-1)k messages carry (p-1)n bytes.
// Source: Sanders, Speck and Träff, "Two-tree algorithms for full bandwidth broadcast, reduction
// and scan", Parallel Computing 2009.
#include <tutti/parts/chain.hpp>

namespace tutti {
namespace {

Task run_chain_broadcast(Channel channel, Arguments arguments) {
  return parts::through_chain(channel, arguments, parts::tree_broadcast);
}

}  // namespace

namespace catalogue {
Algorithm broadcast_chain() {
  return {.collective = Collective::broadcast,
          .name = "chain",
          .run = run_chain_broadcast,
          .summary = "segments stream from the root through all ranks in turn",
          .parameters = {parts::segment_parameter(), parts::order_parameter()},
          .formula = "(p - 2 + k)(α + nβ/k)",
          .cost = parts::chain_cost,
          .estimate = parts::estimate_chain,
          .open_mpi = {.name = "pipeline",
                       .number = 3,
                       .hazard = OpenMpiAlgorithm::Hazard::mixed_datatypes,
                       .settings = {"segment=16KiB", "segment=128KiB"}}};
}
}  // namespace catalogue

}  // namespace tutti
