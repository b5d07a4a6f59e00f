// PAT allgather: every block goes down a binomial tree of its own, to the farthest ranks first.
//
// Cost: ⌈log₂p⌉ α + (p-1)/p nβ, for any p.
// Source: see parts/pat.hpp.
#include "algorithms/collectives/parts/pat.hpp"

namespace tutti::catalogue {

Algorithm allgather_pat() {
  return {.collective = Collective::allgather,
          .name = "pat",
          .run = parts::pat_allgather,
          .summary = "binomial trees for all blocks, farthest ranks first",
          .parameters = {parts::aggregation_parameter()},
          .formula = "⌈log₂p⌉ α + (p-1)/p nβ",
          .cost = parts::pat_cost,
          .estimate = parts::estimate_pat};
}

}  // namespace tutti::catalogue
