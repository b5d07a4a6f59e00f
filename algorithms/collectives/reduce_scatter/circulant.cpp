// Circulant reduce-scatter: a rank holds partial results for a run of blocks that starts with its
// own. In each round it sends the far half of the run to the rank whose block starts that half.
//
//   5 ranks, at rank 0    holds 0 1 2 3 4    sends 3 4 to rank 3, gains 0 1 from rank 2
//                         holds 0 1 2        sends 2 to rank 2,   gains 0 from rank 3
//                         holds 0 1          sends 1 to rank 1,   gains 0 from rank 4
//
// Cost: ⌈log₂p⌉ α + (p-1)/p nβ, for any p. Operands are reordered.
// Source: Träff, "Optimal, non-pipelined reduce-scatter and allreduce algorithms", arXiv
// 2410.14234.
#include <tutti/parts/circulant.hpp>

namespace tutti {
namespace {

Task run_circulant_reduce_scatter(Channel channel, Arguments arguments) {
  return parts::circulant_reduce_scatter(channel, arguments.data, arguments.blocks);
}

Cost circulant_reduce_scatter_cost(const Shape& shape, const Choice& /*choice*/) {
  return parts::circulant_cost(shape);
}

std::optional<Estimate> estimate_reduce_scatter_circulant(const Estimator& on,
                                                          const Choice& /*choice*/) {
  return on.rounds(parts::circulant_pattern(), on.bytes(), Receipt::combines);
}

}  // namespace

namespace catalogue {
Algorithm reduce_scatter_circulant() {
  return {.collective = Collective::reduce_scatter,
          .name = "circulant",
          .run = run_circulant_reduce_scatter,
          .summary = "halving for any rank count, with no folding",
          .formula = "⌈log₂p⌉ α + (p-1)/p nβ",
          .cost = circulant_reduce_scatter_cost,
          .estimate = estimate_reduce_scatter_circulant};
}
}  // namespace catalogue

}  // namespace tutti
