// Chain: segments stream through all ranks in turn to the root. Every link carries the vector
// once, so for very long vectors nothing is faster.
//
// Cost: with k segments, (p - 2 + k)(α + nβ/k). (p-1)k messages carry (p-1)n bytes.
// Operands are reordered.
// Source: Sanders, Speck and Träff, "Two-tree algorithms for full bandwidth broadcast, reduction
// and scan", Parallel Computing 2009.
#include <tutti/parts/chain.hpp>

namespace tutti {
namespace {

Task run_chain_reduce(Channel channel, Arguments arguments) {
  return parts::through_chain(channel, arguments, parts::tree_reduce);
}

}  // namespace

namespace catalogue {
Algorithm reduce_chain() {
  return {.collective = Collective::reduce,
          .name = "chain",
          .run = run_chain_reduce,
          .summary = "segments stream through all ranks in turn to the root",
          .parameters = {parts::segment_parameter(), parts::order_parameter()},
          .formula = "(p - 2 + k)(α + nβ/k)",
          .cost = parts::chain_cost,
          .estimate = parts::estimate_chain,
          .open_mpi = {.name = "pipeline",
                       .number = 3,
                       .hazard = OpenMpiAlgorithm::Hazard::non_commutative_operators,
                       .settings = {"segment=16KiB", "segment=128KiB"}}};
}
}  // namespace catalogue

}  // namespace tutti
