#include "algorithms/selection/rules.hpp"

#include <bit>

namespace tutti::selection {
using enum Collective;

#define R(c, n)                                 \
  [] {                                          \
    static const Choice choice{c, n};           \
    return Rule{&choice, "it suits this size"}; \
  }()
Rule flat_rule(const Shape& shape) {
  const std::size_t size = shape.size().value;
  const std::size_t block = size / shape.ranks();
  const bool free = shape.commutative && !shape.reproducible;
  switch (shape.collective) {
    case allreduce:
      if (size <= 32768) return R(allreduce, "recursive-doubling");
      if (free && block >= 32768) return R(allreduce, "ring:order=topology");
      return R(allreduce, "rabenseifner");
    case reduce: return size <= 65536 ? R(reduce, "binomial") : R(reduce, "reduce-scatter-gather");
    case broadcast:
      return size <= 65536 ? R(broadcast, "binomial") : R(broadcast, "pipelined-tree");
    case allgather:
      return block < 32768 ? R(allgather, "bruck") : R(allgather, "ring:order=topology");
    case reduce_scatter:
      if (!free) return R(reduce_scatter, "ordered-halving");
      return block < 32768 ? R(reduce_scatter, "circulant")
                           : R(reduce_scatter, "ring:order=topology");
    case gather: return R(gather, "linear");
    case scatter: return R(scatter, "linear");
    case alltoall: return R(alltoall, "pairwise");
    case scan: return R(scan, "recursive-doubling");
    case exscan: return R(exscan, "recursive-doubling");
    default: return R(barrier, "dissemination");
  }
}

}  // namespace tutti::selection
