// Ranks as the nodes of a torus.
#pragma once

#include <array>
#include <string_view>
#include <tutti/algorithm.hpp>
#include <vector>

namespace tutti::parts {

/// Nodes are numbered with the first dimension varying fastest.
struct Torus {
  static constexpr int max_dimensions = 13;

  Rank stride(int dimension) const {
    Rank product = 1;
    for (int i = 0; i < dimension; ++i) product *= sides[i];
    return product;
  }

  int dimensions = 0;
  std::array<Rank, max_dimensions> sides{};
};

Parameter dims_parameter(std::string default_value);

/// Reads `8x8`. Throws InputError unless the torus has `ranks` nodes and at most 8 dimensions.
Torus parse_torus(std::string_view dims, Rank ranks);

/// The torus that a group's ranks form on the cluster, without dimensions of one. Ranks that share
/// a host make its first dimension. Ranks that do not fill a box make one ring, in topology order.
struct PlacedTorus {
  explicit PlacedTorus(const Group& unsorted);

  Torus torus;
  bool first_within_host = false;
  std::vector<Rank> ranks;  ///< by node
  const Group* group;       ///< the same ranks, numbered by node
};

}  // namespace tutti::parts
