// Linear gather: every rank sends its block straight to the root. No byte travels twice.
//
// Cost: (p-1) α + (p-1)/p nβ, of which the latencies overlap.
// Source: folklore.
#include "algorithms/collectives/parts/linear.hpp"

namespace tutti {
namespace {

Task run_linear_gather(Channel channel, Arguments arguments) {
  return parts::straight_to_root(channel, arguments, /*on_own_rail=*/false);
}

}  // namespace

namespace catalogue {
Algorithm gather_linear() {
  return {.collective = Collective::gather,
          .name = "linear",
          .run = run_linear_gather,
          .summary = "every rank sends its block straight to the root",
          .formula = "(p-1) α + (p-1)/p nβ",
          .cost = parts::linear_cost,
          .estimate = parts::estimate_linear,
          .hints = {.wins_ties = true}};
}
}  // namespace catalogue

}  // namespace tutti
