// Rabenseifner's allreduce: a reduce-scatter by halving the vector, then an allgather by doubling.
//
//   rank      0     1     2     3
//   0↔1 2↔3   ab..  ..cd  ab..  ..cd
//   0↔2 1↔3   a...  ..c.  .b..  ...d      and the same backwards
//
// Nearest ranks pair first. The largest messages then travel least far, and operands are combined
// exactly as in recursive doubling, so the two give the same bits.
//
// Cost: 2 log₂p α + 2(p-1)/p nβ, and two steps of α + nβ to fold when p is not a power of two.
// Source: Rabenseifner, "Optimization of collective reduction operations", ICCS 2004.
#include <tutti/parts/butterfly.hpp>
#include <tutti/parts/fold.hpp>

namespace tutti {
namespace {

Task halve_and_double(Channel channel, Slice data) {
  return parts::butterfly_allreduce(channel, data, [rank = channel.rank()](int step) {
    const Rank peer = rank ^ (1 << step);
    return parts::Pairing{peer, rank < peer};
  });
}

Task run_rabenseifner_allreduce(Channel channel, Arguments arguments) {
  return parts::folded(channel, arguments.data, halve_and_double);
}

Cost rabenseifner_allreduce_cost(const Shape& shape, const Choice& /*choice*/) {
  return parts::butterfly_cost(shape, parts::folded_size(shape.ranks())) + parts::fold_cost(shape);
}

std::optional<Estimate> estimate_allreduce_rabenseifner(const Estimator& on,
                                                        const Choice& /*choice*/) {
  const auto list = [](const Group& group, int /*argument*/, std::vector<Flow>& flows) {
    parts::list_folded_steps(group, flows, 0.5, 0.5,
                             [](Rank rank, int step) { return rank ^ (1 << step); });
  };
  return parts::with_folding(on, parts::butterfly_estimate(on, {list}));
}

}  // namespace

namespace catalogue {
Algorithm allreduce_rabenseifner() {
  return {.collective = Collective::allreduce,
          .name = "rabenseifner",
          .run = run_rabenseifner_allreduce,
          .summary = "reduce-scatter by halving, then allgather by doubling",
          .traits = {.keeps_order = true, .reproducible = true},
          .formula = "2 log₂p α + 2(p-1)/p nβ",
          .cost = rabenseifner_allreduce_cost,
          .estimate = estimate_allreduce_rabenseifner,
          .hints = {.wins_ties = true, .pairs_like_doubling = true},
          .open_mpi = {.name = "rabenseifner", .number = 6}};
}
}  // namespace catalogue

}  // namespace tutti
