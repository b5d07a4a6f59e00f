// Bruck's allgather: a rank holds a run of blocks that starts with its own, and doubles it in each
// round with the run of the rank that comes next after it.
//
//   5 ranks, at rank 0    0 → 0 1 → 0 1 2 3 → 0 1 2 3 4      from ranks 1, 2 and 4
//
// Cost: ⌈log₂p⌉ α + (p-1)/p nβ, for any p.
// Source: Bruck, Ho, Kipnis, Upfal and Weathersby, "Efficient algorithms for all-to-all
// communications in multiport message-passing systems", TPDS 1997.
#include <tutti/parts/circulant.hpp>

namespace tutti {
namespace {

Task run_bruck_allgather(Channel channel, Arguments arguments) {
  for (Rank held = 1; held < channel.size(); held *= 2) {
    const Rank run = std::min(held, channel.size() - held);
    co_await parts::fetch_run(channel, arguments.data, arguments.blocks, held, run);
  }
}

Cost bruck_allgather_cost(const Shape& shape, const Choice& /*choice*/) {
  return parts::circulant_cost(shape);
}

std::optional<Estimate> estimate_allgather_bruck(const Estimator& on, const Choice& /*choice*/) {
  const auto list = [](const Group& group, int /*argument*/, std::vector<Flow>& flows) {
    for (Rank held = 1; held < group.size(); held *= 2)
      parts::list_runs(group, flows, held, -held, 0, std::min(held, group.size() - held));
  };
  return on.rounds({list}, on.bytes());
}

}  // namespace

namespace catalogue {
Algorithm allgather_bruck() {
  return {.collective = Collective::allgather,
          .name = "bruck",
          .run = run_bruck_allgather,
          .summary = "runs of blocks double in each round, for any rank count",
          .formula = "⌈log₂p⌉ α + (p-1)/p nβ",
          .cost = bruck_allgather_cost,
          .estimate = estimate_allgather_bruck,
          // Later versions of Open MPI read the fan-out as this algorithm's radix.
          .open_mpi = {.name = "bruck", .number = 2, .fan_out = 2}};
}
}  // namespace catalogue

}  // namespace tutti
