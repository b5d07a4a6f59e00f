#include "sim/model/wiring.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "sim/model/graph_algorithms.hpp"

namespace tutti::topology {
namespace {

using Adjacency = std::vector<std::vector<HostId>>;

// Each host's neighbours in ascending order, or nothing unless all have equally many.
Adjacency host_adjacency(const Topology& topology) {
  const bool has_routers = topology.nodes() > topology.hosts;
  if (has_routers && topology.nodes() != 2 * topology.hosts) return {};
  std::vector<HostId> host_at(topology.nodes(), UINT32_MAX);
  for (HostId host = 0; host < topology.hosts; ++host) {
    if (topology.all_ports(host).empty()) return {};
    host_at[has_routers ? topology.head(topology.all_ports(host)[0]) : host] = host;
  }
  Adjacency adjacency(topology.hosts);
  for (const Cable& cable : topology.cables) {
    if (has_routers && topology.is_host(cable.a) != topology.is_host(cable.b)) continue;
    const HostId a = host_at[cable.a];
    const HostId b = host_at[cable.b];
    if (a == UINT32_MAX || b == UINT32_MAX || a == b) return {};
    adjacency[a].push_back(b);
    adjacency[b].push_back(a);
  }
  for (std::vector<HostId>& neighbours : adjacency) {
    std::ranges::sort(neighbours);
    neighbours.erase(std::unique(neighbours.begin(), neighbours.end()), neighbours.end());
  }
  constexpr std::size_t max_neighbours = 24;
  const auto is_like_first = [&](const auto& each) { return each.size() == adjacency[0].size(); };
  if (adjacency[0].size() > max_neighbours || !std::ranges::all_of(adjacency, is_like_first))
    return {};
  return adjacency;
}

// The ring through host 0 and `next`. Two cables of a host lie in different dimensions exactly if
// they are sides of a square, so the ring goes on by the cable that makes none.
std::vector<HostId> axis_through(const Adjacency& adjacency, HostId next) {
  std::vector<HostId> axis{0, next};
  while (axis.size() <= adjacency.size()) {
    const HostId before = axis.end()[-2];
    const HostId here = axis.back();
    const auto ahead = std::ranges::find_if(adjacency[here], [&](HostId other) {
      return other != before && std::ranges::none_of(adjacency[other], [&](HostId corner) {
               return corner != here && std::ranges::binary_search(adjacency[before], corner);
             });
    });
    if (ahead == adjacency[here].end() || *ahead == 0) break;
    axis.push_back(*ahead);
  }
  return axis;
}

// A host's coordinate is that of the nearest host on the axis.
std::vector<int> coordinates_along(const Adjacency& adjacency, std::vector<HostId> reached) {
  std::vector<int> coordinates(adjacency.size(), -1);
  for (int place = 0; const HostId host : reached) coordinates[host] = place++;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const HostId other : adjacency[reached[i]]) {
      if (coordinates[other] >= 0) continue;
      coordinates[other] = coordinates[reached[i]];
      reached.push_back(other);
    }
  }
  return coordinates;
}

bool fits(const Adjacency& adjacency, const TorusLayout& layout) {
  std::vector<int> hosts(adjacency.size(), -1);  // by router
  for (int host = 0; const int router : layout.routers) {
    if (router < 0 || std::exchange(hosts[router], host++) >= 0) return false;
  }
  for (int router = 0; router < std::ssize(hosts); ++router) {
    for (int stride = 1; const int side : layout.sides) {
      const int place = router / stride % side;
      const int next = router + ((((place + 1) % side) - place) * stride);
      if (!std::ranges::binary_search(adjacency[hosts[router]], static_cast<HostId>(hosts[next])))
        return false;
      stride *= side;
    }
  }
  return true;
}

}  // namespace

bool has_uneven_cables(const Topology& topology) {
  std::vector<Bandwidth> rates(topology.level_names.size());
  for (std::size_t i = 0; i < topology.all_cables(); ++i) {
    const Cable& cable = topology.cable(i);
    Bandwidth& rate = rates[cable.level];
    if (rate.value == 0) rate = cable.bandwidth;
    if (cable.failed || cable.bandwidth != rate) return true;
  }
  return false;
}

bool is_uneven(const Topology& topology) {
  if (has_uneven_cables(topology)) return true;
  // The last leaf of a tree may have fewer hosts, so only cables upwards are counted.
  std::map<std::uint32_t, std::size_t> uplinks;  // by height
  for (NodeId node = 0; node < topology.nodes(); ++node) {
    const std::uint32_t height = topology.heights[node];
    const std::size_t count = std::ranges::count_if(topology.ports(node), [&](LinkId link) {
      return topology.heights[topology.head(link)] > height;
    });
    if (uplinks.try_emplace(height, count).first->second != count) return true;
  }
  return false;
}

bool is_direct(const Topology& topology) {
  return std::ranges::any_of(topology.cables, [&](const Cable& cable) {
    return cable.a != cable.b && topology.heights[cable.a] == topology.heights[cable.b] &&
           !topology.is_upper_switch(cable.a);
  });
}

selection::Network::Wiring wiring_of(const Topology& topology, std::span<const HostId> hosts) {
  if (!is_direct(topology)) return {};
  std::map<NodeId, std::vector<int>> members;
  for (int place = 0; const HostId host : hosts) {
    if (topology.forwards(host)) members[host].push_back(place);
    for (const LinkId link : topology.ports(host)) {
      if (topology.is_host(topology.head(link))) continue;
      std::vector<int>& site = members[topology.head(link)];
      if (site.empty() || site.back() != place) site.push_back(place);
    }
    ++place;
  }
  selection::Network::Wiring wiring;
  std::vector<NodeId> centres;
  for (auto& [node, site] : members) {
    centres.push_back(node);
    wiring.sites.push_back(std::move(site));
  }
  const std::vector<int> nearest = nearest_of(topology, centres);
  const auto is_on_the_way = [&](NodeId node) {
    return nearest[node] >= 0 && topology.forwards(node) && !topology.is_upper_switch(node);
  };
  for (const Cable& cable : topology.cables) {
    if (cable.failed || !is_on_the_way(cable.a) || !is_on_the_way(cable.b)) continue;
    // The hosts of one switch are a site already.
    if (nearest[cable.a] != nearest[cable.b] &&
        topology.is_host(cable.a) == topology.is_host(cable.b))
      wiring.neighbours.emplace_back(nearest[cable.a], nearest[cable.b]);
  }
  return wiring;
}

TorusLayout find_torus(const Topology& topology) {
  TorusLayout layout{topology.torus, {}};
  if (!topology.torus.empty()) {
    layout.routers.resize(topology.hosts);
    std::iota(layout.routers.begin(), layout.routers.end(), 0);
    return layout;
  }
  const Adjacency adjacency = host_adjacency(topology);
  if (adjacency.empty()) return {};
  constexpr std::size_t max_dimensions = 12;
  layout.routers.resize(topology.hosts);
  std::vector<bool> is_on_an_axis(topology.hosts);
  std::size_t stride = 1;
  for (const HostId next : adjacency[0]) {
    if (is_on_an_axis[next]) continue;
    const std::vector<HostId> axis = axis_through(adjacency, next);
    if (stride * axis.size() > topology.hosts || layout.sides.size() == max_dimensions) return {};
    for (const HostId host : axis) is_on_an_axis[host] = true;
    for (HostId host = 0; const int coordinate : coordinates_along(adjacency, axis))
      layout.routers[host++] += coordinate * static_cast<int>(stride);
    layout.sides.push_back(static_cast<int>(axis.size()));
    stride *= axis.size();
  }
  return stride == topology.hosts && fits(adjacency, layout) ? layout : TorusLayout{};
}

}  // namespace tutti::topology
