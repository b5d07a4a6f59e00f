#include "sim/model/inventory.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "sim/model/terminals.hpp"

namespace tutti::topology {

std::vector<CableClass> cable_classes(const Topology& topology) {
  std::map<std::tuple<std::uint16_t, double, Seconds>, std::size_t> counts;
  for (const Cable& cable : topology.gpu_cables) {
    if (!cable.failed) ++counts[{cable.level, -cable.bandwidth.value, cable.latency}];
  }
  for (const Cable& cable : topology.cables) {
    if (!cable.failed && !topology.is_stand_in(cable))
      ++counts[{cable.level, -cable.bandwidth.value, cable.latency}];
  }
  std::vector<CableClass> classes;
  for (const auto& [key, count] : counts) {
    const auto& [level, negated_rate, latency] = key;
    classes.push_back({topology.level_names[level], {-negated_rate}, latency, count});
  }
  return classes;
}

std::vector<std::vector<HostId>> connected_parts(const Topology& topology) {
  std::map<NodeId, std::vector<HostId>> members;
  for (HostId host = 0; host < topology.hosts; ++host) {
    if (topology.ports(host).empty()) members[host].push_back(host);
    for (const NodeId part : parts_of(topology, host)) members[part].push_back(host);
  }
  std::vector<std::vector<HostId>> parts;
  for (auto& [part, hosts] : members) parts.push_back(std::move(hosts));
  std::ranges::sort(parts, [](const auto& a, const auto& b) {
    return a.size() != b.size() ? a.size() > b.size() : a < b;
  });
  return parts;
}

}  // namespace tutti::topology
