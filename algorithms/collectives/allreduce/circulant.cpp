// Circulant allreduce: the circulant reduce-scatter, then its rounds backwards as an allgather. It
// has the ring's volume in logarithmically many rounds, for any rank count.
//
// Cost: 2⌈log₂p⌉ α + 2(p-1)/p nβ. Operands are reordered.
// Source: Träff, "Optimal, non-pipelined reduce-scatter and allreduce algorithms", arXiv
// 2410.14234.
#include <tutti/parts/butterfly.hpp>
#include <tutti/parts/circulant.hpp>

namespace tutti {
namespace {

Task run_circulant_allreduce(Channel channel, Arguments arguments) {
  const Blocks blocks{arguments.data.count, channel.size()};
  co_await parts::circulant_reduce_scatter(channel, arguments.data, blocks);
  co_await parts::circulant_allgather(channel, arguments.data, blocks);
}

Cost circulant_allreduce_cost(const Shape& shape, const Choice& /*choice*/) {
  return 2 * parts::circulant_cost(shape);
}

std::optional<Estimate> estimate_allreduce_circulant(const Estimator& on,
                                                     const Choice& /*choice*/) {
  Pattern allgather = parts::circulant_pattern();
  allgather.backwards = true;
  return on.rounds(parts::circulant_pattern(), on.bytes(), Receipt::combines) +
         on.rounds(allgather, on.bytes());
}

}  // namespace

namespace catalogue {
Algorithm allreduce_circulant() {
  return {.collective = Collective::allreduce,
          .name = "circulant",
          .run = run_circulant_allreduce,
          .summary = "halving and doubling for any rank count, with no folding",
          .formula = "2⌈log₂p⌉ α + 2(p-1)/p nβ",
          .cost = circulant_allreduce_cost,
          .estimate = estimate_allreduce_circulant};
}
}  // namespace catalogue

}  // namespace tutti
