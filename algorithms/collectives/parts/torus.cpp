#include "algorithms/collectives/parts/torus.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tutti/error.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/runtime/topology_order.hpp"

namespace tutti::parts {

Parameter dims_parameter(std::string default_value) {
  return {.name = "dims",
          .kind = Parameter::Kind::word,
          .default_value = std::move(default_value),
          .help = "the sides of the torus that the ranks form, as in 8x8"};
}

Torus parse_torus(std::string_view dims, Rank ranks) {
  constexpr int max_named_dimensions = 8;
  Torus torus;
  std::uint64_t rest = ranks;
  for (const std::string_view text : detail::split(dims, 'x')) {
    const std::uint64_t side = detail::parse_count(text);
    if (torus.dimensions == max_named_dimensions)
      throw InputError("the torus has over 8 dimensions");
    rest = side > 0 && rest % side == 0 ? rest / side : 0;
    torus.sides[torus.dimensions++] = static_cast<Rank>(side);
  }
  if (rest != 1) throw InputError(fmt::format("that is not a torus of {} ranks", ranks));
  return torus;
}

PlacedTorus::PlacedTorus(const Group& unsorted) : ranks(detail::TopologyOrder::of(unsorted).ranks) {
  const Geometry& geometry = unsorted.geometry();
  const auto router_of = [&](Rank rank) { return geometry.positions[rank].router; };
  std::ranges::stable_sort(ranks, {}, router_of);
  group = &unsorted.subset(ranks);

  std::map<int, Rank> on_router;
  for (const Rank rank : ranks) ++on_router[router_of(rank)];
  const Rank per_host = on_router.begin()->second;
  first_within_host = per_host > 1 && on_router.size() > 1;
  if (first_within_host) torus.sides[torus.dimensions++] = per_host;

  std::size_t box = 1;
  for (std::size_t dimension = 0; dimension < geometry.torus.size(); ++dimension) {
    std::set<int> used;
    for (const Rank rank : ranks) used.insert(geometry.coordinate(rank, dimension));
    box *= used.size();
    if (used.size() > 1) torus.sides[torus.dimensions++] = static_cast<Rank>(used.size());
  }
  const bool even =
      std::ranges::all_of(on_router, [&](const auto& entry) { return entry.second == per_host; });
  if (box > 1 && box == on_router.size() && even) return;
  torus = {1, {unsorted.size()}};
  first_within_host = false;
}

}  // namespace tutti::parts
