// Linear scatter: the root sends every rank its block. No byte travels twice.
//
// Cost: (p-1) α + (p-1)/p nβ, of which the latencies overlap.
// Source: folklore.
#include "algorithms/collectives/parts/linear.hpp"

namespace tutti {
namespace {

Task run_linear_scatter(Channel channel, Arguments arguments) {
  return parts::straight_from_root(channel, arguments, /*on_own_rail=*/false);
}

}  // namespace

namespace catalogue {
Algorithm scatter_linear() {
  return {.collective = Collective::scatter,
          .name = "linear",
          .run = run_linear_scatter,
          .summary = "the root sends every rank its block",
          .formula = "(p-1) α + (p-1)/p nβ",
          .cost = parts::linear_cost,
          .estimate = parts::estimate_linear,
          .hints = {.wins_ties = true}};
}
}  // namespace catalogue

}  // namespace tutti
