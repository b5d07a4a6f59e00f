// Bucket reduce-scatter: a ring along each dimension of a torus in turn, with ever shorter
// blocks. All dimensions and directions are busy at once: see parts/bucket.hpp.
//
// Cost: on D dimensions, Σ(side-1) α + (p-1)/p nβ/2D, where β is that of one port. Operands
// are reordered.
// Source: Jain and Sabharwal, "Optimal bucket algorithms for large MPI collectives on torus
// interconnects", ICS 2010.
#include "algorithms/collectives/parts/bucket.hpp"

namespace tutti::catalogue {

Algorithm reduce_scatter_bucket() {
  return parts::bucket_algorithm(Collective::reduce_scatter, "Σ(side-1) α + (p-1)/p nβ/2D");
}

}  // namespace tutti::catalogue
