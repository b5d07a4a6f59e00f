// Recursive doubling: in round k, ranks that differ in bit k swap whole vectors and combine them.
//
//   round 0   0↔1  2↔3        round 1   0↔2  1↔3
//
// Cost: log₂p (α + nβ), and two more steps to fold when p is not a power of two. Keeps rank order.
// Source: Thakur, Rabenseifner and Gropp, "Optimization of collective communication operations in
// MPICH", IJHPCA 2005.
#include <tutti/parts/fold.hpp>

namespace tutti {
namespace {

Task swap_and_combine(Channel channel, Slice data) {
  for (Rank bit = 1; bit < channel.size(); bit *= 2) {
    const Rank peer = channel.rank() ^ bit;
    const Request out = channel.send(peer, data);
    const Scratch theirs = channel.scratch(data.count);
    const Request in = channel.recv(peer, theirs);
    co_await out;
    co_await in;
    if (peer < channel.rank()) {
      co_await channel.combine(data, theirs, data);
    } else {
      co_await channel.combine(data, data, theirs);
    }
  }
}

Task run_recursive_doubling_allreduce(Channel channel, Arguments arguments) {
  // parts::folded tests this too, but passing the channel through it slows a tiny call by 5%.
  if (parts::folded_size(channel.size()) == channel.size())
    return swap_and_combine(channel, arguments.data);
  return parts::folded(channel, arguments.data, swap_and_combine);
}

Cost recursive_doubling_allreduce_cost(const Shape& shape, const Choice& /*choice*/) {
  const Rank stayers = parts::folded_size(shape.ranks());
  const double swaps = 1.0 * stayers * parts::doublings(stayers);
  return parts::traffic(shape, swaps, swaps) + parts::fold_cost(shape);
}

std::optional<Estimate> estimate_allreduce_recursive_doubling(const Estimator& on,
                                                              const Choice& /*choice*/) {
  const auto list = [](const Group& group, int /*argument*/, std::vector<Flow>& flows) {
    parts::list_folded_steps(group, flows, 1, 1,
                             [](Rank rank, int step) { return rank ^ (1 << step); });
    for (Rank odd = 1; parts::is_paired(odd, group.size()); odd += 2) {
      flows.push_back({.from = odd, .to = odd - 1, .round = -1});
      flows.push_back({.from = odd - 1, .to = odd, .round = group.size(), .combines = false});
    }
  };
  return on.rounds({list}, on.bytes(), Receipt::combines);
}

}  // namespace

namespace catalogue {
Algorithm allreduce_recursive_doubling() {
  return {.collective = Collective::allreduce,
          .name = "recursive-doubling",
          .run = run_recursive_doubling_allreduce,
          .summary = "ranks swap whole vectors at doubling distances",
          .traits = {.keeps_order = true, .reproducible = true},
          .formula = "log₂p (α + nβ)",
          .cost = recursive_doubling_allreduce_cost,
          .estimate = estimate_allreduce_recursive_doubling,
          .hints = {.wins_ties = true, .pairs_like_doubling = true},
          .open_mpi = {.name = "recursive_doubling", .number = 3}};
}
}  // namespace catalogue

}  // namespace tutti
