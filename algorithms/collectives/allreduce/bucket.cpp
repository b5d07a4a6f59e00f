// Bucket allreduce: a reduce-scatter along each dimension of a torus in turn, then the allgathers
// back. All dimensions and directions are busy at once: see parts/bucket.hpp.
//
// Cost: on D dimensions, 2Σ(side-1) α + (p-1)/p nβ/D, where β is that of one port. Operands are
// reordered.
// Source: Jain and Sabharwal, "Optimal bucket algorithms for large MPI collectives on torus
// interconnects", ICS 2010.
#include "algorithms/collectives/parts/bucket.hpp"

namespace tutti::catalogue {

Algorithm allreduce_bucket() {
  return parts::bucket_algorithm(Collective::allreduce, "2Σ(side-1) α + (p-1)/p nβ/D");
}

}  // namespace tutti::catalogue
