#include "verify/hosts.hpp"

#include <algorithm>

#include "algorithms/base/random.hpp"
#include "algorithms/base/spelling.hpp"
#include "verify/random_network.hpp"

namespace tutti::verify {
namespace {

// Which group `index` falls in, when groups have 1, 2, 3, 1, 2, 3, ... members.
int uneven_group(int index) {
  constexpr std::array within{0, 1, 1, 2, 2, 2};
  return (3 * (index / 6)) + within[index % 6];
}

// Up to three sides, as nearly equal as the factors allow.
std::vector<int> torus_of(int nodes) {
  std::vector<int> sides(3, 1);
  for (int factor = 2; nodes > 1; ++factor) {
    for (; nodes % factor == 0; nodes /= factor) *std::ranges::min_element(sides) *= factor;
  }
  return sides;
}

// Each layout also has its own adapters, GPU domains and torus.
Geometry geometry_of(Hosts hosts, const Hierarchy& hierarchy, std::uint64_t seed) {
  Geometry geometry = Geometry::of(hierarchy);
  geometry.gpu_mesh = hosts == Hosts::shared || hosts == Hosts::uneven;
  if (hosts == Hosts::cyclic) geometry.reducing_switches = {.gpu = true, .network = true};
  if (hosts != Hosts::shared) geometry.torus = torus_of(hierarchy.domains(0));
  const std::vector<int> routers = detail::shuffled<int>(hierarchy.domains(0), seed);
  std::vector<int> taken(hierarchy.domains(0));
  for (Rank rank = 0; rank < hierarchy.size(); ++rank) {
    Geometry::Position& position = geometry.positions[rank];
    const int host = hierarchy.domain(0, rank);
    if (hosts == Hosts::pairs) position.gpu_domain = hierarchy.domain(1, rank);
    if (hosts == Hosts::cyclic) position.adapters = 2;
    if (hosts == Hosts::random) position.adapters = 2 + (host % 2);
    position.rail = taken[host]++ % position.adapters;
    position.router = routers[host];
  }
  return geometry;
}

}  // namespace

Hosts parse_hosts(std::string_view name) {
  return static_cast<Hosts>(detail::index_of_name("layout of hosts", name, hosts_names));
}

Hierarchy hierarchy_of(Hosts hosts, Rank ranks, std::uint64_t seed) {
  const std::vector<int> places = detail::shuffled<int>(ranks, seed, ranks);
  const auto labels_of = [&](Rank rank) -> std::vector<int> {
    switch (hosts) {
      case Hosts::separate: return {rank};
      case Hosts::shared: return {0};
      case Hosts::pairs: return {rank / 2, rank / 4};
      case Hosts::cyclic: return {rank % (ranks < 6 ? 2 : 3)};
      case Hosts::uneven:
      case Hosts::random: break;
    }
    const int host = uneven_group(hosts == Hosts::random ? places[rank] : rank);
    return {host, uneven_group(host), uneven_group(uneven_group(host))};
  };
  std::vector<std::vector<int>> levels(labels_of(0).size());
  for (Rank rank = 0; rank < ranks; ++rank) {
    for (std::size_t level = 0; const int label : labels_of(rank)) levels[level++].push_back(label);
  }
  return Hierarchy{std::move(levels)};
}

const Group& JobGroups::of(Hosts hosts) {
  if (!groups_.contains(hosts)) {
    const Hierarchy hierarchy = hierarchy_of(hosts, ranks_, seed_);
    groups_.try_emplace(hosts, hierarchy, geometry_of(hosts, hierarchy, seed_),
                        hosts == Hosts::random ? random_network(hierarchy, seed_) : nullptr);
  }
  return groups_.at(hosts);
}

}  // namespace tutti::verify
