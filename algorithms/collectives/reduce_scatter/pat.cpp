// PAT reduce-scatter: every block goes up a binomial tree of its own, from the nearest ranks first.
//
// Cost: ⌈log₂p⌉ α + (p-1)/p nβ, for any p. Operands are reordered.
// Source: see parts/pat.hpp.
#include "algorithms/collectives/parts/pat.hpp"

namespace tutti::catalogue {

Algorithm reduce_scatter_pat() {
  return {.collective = Collective::reduce_scatter,
          .name = "pat",
          .run = parts::pat_reduce_scatter,
          .summary = "binomial trees for all blocks, nearest ranks first",
          .parameters = {parts::aggregation_parameter()},
          .formula = "⌈log₂p⌉ α + (p-1)/p nβ",
          .cost = parts::pat_cost,
          .estimate = parts::estimate_pat};
}

}  // namespace tutti::catalogue
