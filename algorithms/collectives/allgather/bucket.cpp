// Bucket allgather: a ring along each dimension of a torus in turn, with ever longer
// blocks. All dimensions and directions are busy at once: see parts/bucket.hpp.
//
// Cost: on D dimensions, Σ(side-1) α + (p-1)/p nβ/2D, where β is that of one port.
// Source: Jain and Sabharwal, "Optimal bucket algorithms for large MPI collectives on torus
// interconnects", ICS 2010.
#include "algorithms/collectives/parts/bucket.hpp"

namespace tutti::catalogue {

Algorithm allgather_bucket() {
  return parts::bucket_algorithm(Collective::allgather, "Σ(side-1) α + (p-1)/p nβ/2D");
}

}  // namespace tutti::catalogue
