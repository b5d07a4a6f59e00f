// Scan by recursive doubling: in round k every rank sends its partial result 2ᵏ ranks up, where it
// goes in front. After that round a rank has combined the 2ᵏ⁺¹ ranks that end with itself.
//
// Cost: ⌈log₂p⌉ (α + nβ). Keeps rank order.
// Source: Hillis and Steele, "Data parallel algorithms", CACM 1986.
#include <tutti/parts/cost.hpp>

#include "algorithms/collectives/parts/scan.hpp"

namespace tutti {

Task parts::doubling_scan(Channel channel, Slice data, Rank first) {
  const Rank rank = channel.rank();
  const Scratch theirs = channel.scratch(data.count);
  for (Rank distance = 1; first + distance < channel.size(); distance *= 2) {
    const bool receives = rank - distance >= first;
    Request out;
    if (rank + distance < channel.size()) out = channel.send(rank + distance, data);
    if (receives) co_await channel.recv(rank - distance, theirs);
    co_await out;
    if (receives) co_await channel.combine(data, theirs, data);
  }
}

Estimate parts::doubling_scan_estimate(const Estimator& on, Rank first) {
  const auto list = [](const Group& group, int lowest, std::vector<Flow>& flows) {
    for (Rank distance = 1; distance < group.size(); distance *= 2) {
      for (Rank rank = lowest; rank + distance < group.size(); ++rank)
        flows.push_back({rank, rank + distance, 1, distance});
    }
  };
  return on.rounds({list, first}, on.bytes(), Receipt::combines);
}

Cost parts::doubling_scan_cost(const Shape& shape, Rank first) {
  const Rank ranks = shape.ranks() - first;
  double messages = 0;
  for (Rank distance = 1; distance < ranks; distance *= 2) messages += ranks - distance;
  return traffic(shape, messages, messages);
}

namespace {

Task run_recursive_doubling_scan(Channel channel, Arguments arguments) {
  return parts::doubling_scan(channel, arguments.data, 0);
}

Cost recursive_doubling_scan_cost(const Shape& shape, const Choice& /*choice*/) {
  return parts::doubling_scan_cost(shape, 0);
}

std::optional<Estimate> estimate_scan_recursive_doubling(const Estimator& on,
                                                         const Choice& /*choice*/) {
  return parts::doubling_scan_estimate(on, 0);
}

}  // namespace

namespace catalogue {
Algorithm scan_recursive_doubling() {
  return {.collective = Collective::scan,
          .name = "recursive-doubling",
          .run = run_recursive_doubling_scan,
          .summary = "partial results travel up at doubling distances",
          .traits = {.keeps_order = true, .reproducible = true},
          .formula = "⌈log₂p⌉ (α + nβ)",
          .cost = recursive_doubling_scan_cost,
          .estimate = estimate_scan_recursive_doubling,
          .hints = {.wins_ties = true, .pairs_like_doubling = true}};
}
}  // namespace catalogue

}  // namespace tutti
