// Direct alltoall: every rank posts all its sends and receives at once, so that traffic within
// hosts overlaps that between them, and flows that collide leave no link idle.
//
// Cost: α + (p-1)/p nβ, in p(p-1) messages.
// Source: the "basic linear" algorithm of Open MPI's coll/base component.
#include "algorithms/collectives/parts/all_at_once.hpp"

namespace tutti {
namespace {

Task run_direct_alltoall(Channel channel, Arguments arguments) {
  return parts::all_at_once(channel, arguments, /*on_receivers_rail=*/false);
}

std::optional<Estimate> estimate_alltoall_direct(const Estimator& on, const Choice& /*choice*/) {
  return parts::alltoall_estimate(on, /*on_receivers_rail=*/false);
}

}  // namespace

namespace catalogue {

Algorithm alltoall_direct() {
  return {.collective = Collective::alltoall,
          .name = "direct",
          .run = run_direct_alltoall,
          .summary = "all sends in flight at once",
          .formula = "α + (p-1)/p nβ",
          .cost = [](const Shape& shape, const Choice&) { return parts::ring_cost(shape); },
          .estimate = estimate_alltoall_direct};
}

}  // namespace catalogue
}  // namespace tutti
