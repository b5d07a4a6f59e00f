// Dissemination barrier: in round k every rank signals the one 2ᵏ ahead and waits for the one 2ᵏ
// behind. After that round it has heard, at first or second hand, from 2ᵏ⁺¹ ranks.
//
// Cost: ⌈log₂p⌉ α.
// Source: Hensgen, Finkel and Manber, "Two algorithms for barrier synchronization", IJPP 1988.
#include "algorithms/collectives/parts/cost.hpp"
#include "algorithms/collectives/parts/ring.hpp"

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

}  // namespace

namespace catalogue {
Algorithm barrier_dissemination() {
  return {.collective = Collective::barrier,
          .name = "dissemination",
          .run = run_dissemination_barrier,
          .summary = "every rank signals others at doubling distances",
          .formula = "⌈log₂p⌉ α",
          .cost = dissemination_barrier_cost};
}
}  // namespace catalogue

}  // namespace tutti
