// Rail-aligned gather: as `linear`, but a block arrives on its sender's rail, and crosses the
// root's host. So the root uses all c adapters of its host.
//
// Cost: (p-1) α + (p-1)/p nβ/c, where β is that of one adapter.
// Source: as for the rail-aligned alltoall.
#include "algorithms/collectives/parts/linear.hpp"

namespace tutti {
namespace {

Task run_rail_aligned_gather(Channel channel, Arguments arguments) {
  return parts::straight_to_root(channel, arguments, /*on_own_rail=*/true);
}

}  // namespace

namespace catalogue {
Algorithm gather_rail_aligned() {
  return {.collective = Collective::gather,
          .name = "rail-aligned",
          .run = run_rail_aligned_gather,
          .summary = "as linear, through all adapters of the root's host",
          .formula = "(p-1) α + (p-1)/p nβ/c",
          .cost = parts::linear_cost,
          .estimate = parts::estimate_linear_on_rails};
}
}  // namespace catalogue

}  // namespace tutti
