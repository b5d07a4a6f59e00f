// Rail-aligned alltoall: as `direct`, but a block first crosses its host to the adapter on its
// receiver's rail. The network then carries nothing between rails, which spares the spines.
//
// Cost: α + (p-1)/p nβ, in p(p-1) messages. With one adapter a host it is `direct`.
// Source: NVIDIA, "Doubling all2all performance with NVIDIA Collective Communication Library
// 2.12", 2022, which calls it PXN.
#include "algorithms/collectives/parts/all_at_once.hpp"

namespace tutti {
namespace {

Task run_rail_aligned_alltoall(Channel channel, Arguments arguments) {
  return parts::all_at_once(channel, arguments, /*on_receivers_rail=*/true);
}

std::optional<Estimate> estimate_alltoall_rail_aligned(const Estimator& on,
                                                       const Choice& /*choice*/) {
  return parts::alltoall_estimate(on, /*on_receivers_rail=*/true);
}

}  // namespace

namespace catalogue {

Algorithm alltoall_rail_aligned() {
  return {.collective = Collective::alltoall,
          .name = "rail-aligned",
          .run = run_rail_aligned_alltoall,
          .summary = "all sends in flight, crossing rails inside the host",
          .formula = "α + (p-1)/p nβ",
          .cost = [](const Shape& shape, const Choice&) { return parts::ring_cost(shape); },
          .estimate = estimate_alltoall_rail_aligned};
}

}  // namespace catalogue
}  // namespace tutti
