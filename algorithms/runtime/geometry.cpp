#include <tutti/geometry.hpp>

namespace tutti {

Geometry Geometry::of(const Hierarchy& hierarchy) {
  Geometry geometry;
  for (Rank rank = 0; rank < hierarchy.size(); ++rank)
    geometry.positions.push_back({.gpu_domain = hierarchy.domain(0, rank)});
  return geometry;
}

int Geometry::coordinate(Rank rank, std::size_t dimension) const {
  int place = positions[rank].router;
  for (std::size_t lower = 0; lower < dimension; ++lower) place /= torus[lower];
  return place % torus[dimension];
}

}  // namespace tutti
