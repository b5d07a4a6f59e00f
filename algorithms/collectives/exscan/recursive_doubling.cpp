// Exclusive scan: every contribution moves one rank up, and all ranks but the first scan what they
// got, by recursive doubling. So the operator needs neither an identity nor an inverse.
//
// Cost: (1 + ⌈log₂(p-1)⌉)(α + nβ). Keeps rank order.
// Source: Hillis and Steele, "Data parallel algorithms", CACM 1986.
#include <tutti/parts/cost.hpp>

#include "algorithms/collectives/parts/scan.hpp"

namespace tutti {
namespace {

Task shift_up(Channel channel, Slice data) {
  const Rank rank = channel.rank();
  const Scratch below = channel.scratch(rank > 0 ? data.count : 0);
  Request out;
  if (rank + 1 < channel.size()) out = channel.send(rank + 1, data);
  if (rank > 0) co_await channel.recv(rank - 1, below);
  co_await out;
  if (rank > 0) co_await channel.copy(data, below);
}

Task run_recursive_doubling_exscan(Channel channel, Arguments arguments) {
  co_await shift_up(channel, arguments.data);
  if (channel.rank() > 0) co_await parts::doubling_scan(channel, arguments.data, 1);
}

Cost recursive_doubling_exscan_cost(const Shape& shape, const Choice& /*choice*/) {
  return parts::traffic(shape, shape.ranks() - 1, shape.ranks() - 1) +
         parts::doubling_scan_cost(shape, 1);
}

std::optional<Estimate> estimate_exscan_recursive_doubling(const Estimator& on,
                                                           const Choice& /*choice*/) {
  const auto list = [](const Group& group, int /*argument*/, std::vector<Flow>& flows) {
    for (Rank rank = 1; rank < group.size(); ++rank) flows.push_back({rank - 1, rank});
  };
  return on.rounds({list}, on.bytes()) + on.copy(on.bytes()) + parts::doubling_scan_estimate(on, 1);
}

}  // namespace

namespace catalogue {
Algorithm exscan_recursive_doubling() {
  return {.collective = Collective::exscan,
          .name = "recursive-doubling",
          .run = run_recursive_doubling_exscan,
          .summary = "a shift by one rank, then a scan",
          .traits = {.keeps_order = true, .reproducible = true},
          .formula = "(1 + ⌈log₂(p-1)⌉)(α + nβ)",
          .cost = recursive_doubling_exscan_cost,
          .estimate = estimate_exscan_recursive_doubling,
          .hints = {.wins_ties = true, .pairs_like_doubling = true}};
}
}  // namespace catalogue

}  // namespace tutti
