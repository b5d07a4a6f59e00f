// Dissemination barrier: in round k every rank signals the one 2ᵏ ahead and waits for the one 2ᵏ
// behind. After that round it has heard, at first or second hand, from 2ᵏ⁺¹ ranks.
//
// Cost: ⌈log₂p⌉ α.
// Source: Hensgen, Finkel and Manber, "Two algorithms for barrier synchronization", IJPP 1988.
#include <tutti/parts/cost.hpp>
#include <tutti/parts/ring.hpp>

namespace tutti {
namespace {

Task run_dissemination_barrier(Channel channel, Arguments /*arguments*/) {
  const Rank rank = channel.rank();
  for (Rank distance = 1; distance < channel.size(); distance *= 2) {
    const Request out = channel.send(parts::around(rank, distance, channel.size()), Slice{});
    const Request in = channel.recv(parts::around(rank, -distance, channel.size()), Slice{});
    co_await in;
    co_await out;
  }
}

Cost dissemination_barrier_cost(const Shape& shape, const Choice& /*choice*/) {
  return {1.0 * shape.ranks() * parts::doublings(shape.ranks())};
}

std::optional<Estimate> estimate_barrier_dissemination(const Estimator& on,
                                                       const Choice& /*choice*/) {
  const auto list = [](const Group& group, int /*argument*/, std::vector<Flow>& flows) {
    for (Rank distance = 1; distance < group.size(); distance *= 2) {
      for (Rank rank = 0; rank < group.size(); ++rank)
        flows.push_back({rank, parts::around(rank, distance, group.size()), 1, distance});
    }
  };
  return on.rounds({list}, 0);
}

}  // namespace

namespace catalogue {
Algorithm barrier_dissemination() {
  return {.collective = Collective::barrier,
          .name = "dissemination",
          .run = run_dissemination_barrier,
          .summary = "every rank signals others at doubling distances",
          .formula = "⌈log₂p⌉ α",
          .cost = dissemination_barrier_cost,
          .estimate = estimate_barrier_dissemination};
}
}  // namespace catalogue

}  // namespace tutti
