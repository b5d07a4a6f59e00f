#include "sim/model/names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/model/gpu_fabric.hpp"

namespace tutti::topology {
namespace {

// Nothing for a cable that has no parallel one.
std::string parallel_mark(const Topology& topology, std::size_t cable) {
  const auto [low, high] = std::minmax(topology.cables[cable].a, topology.cables[cable].b);
  std::size_t count = 0;
  std::size_t before = 0;
  for (const LinkId link : topology.all_ports(low)) {
    if (topology.head(link) != high) continue;
    ++count;
    if (link / 2 < cable) ++before;
  }
  return count > 1 ? fmt::format("#{}", before + 1) : "";
}

std::string name_of(const Topology& topology, LinkId link, std::string_view joint) {
  if (link >= topology.first_gpu_link()) {
    const std::array<std::string, 2> ends = gpu_cable_ends(topology, topology.cable(link / 2));
    return fmt::format("{}{}{}", ends[link % 2], joint, ends[1 - (link % 2)]);
  }
  return fmt::format("{}{}{}{}", topology.names[topology.tail(link)], joint,
                     topology.names[topology.head(link)], parallel_mark(topology, link / 2));
}

}  // namespace

std::string cable_name(const Topology& topology, std::size_t cable) {
  if (cable < topology.cable_names.size()) return topology.cable_names[cable];
  return name_of(topology, static_cast<LinkId>(2 * cable), "--");
}

std::string link_name(const Cluster& cluster, LinkId link) {
  const Topology& topology = cluster.topology();
  if (link / 2 < topology.cable_names.size()) return topology.cable_names[link / 2];
  return name_of(topology, link, "->");
}

std::string location_name(const Cluster& cluster, HostId host) {
  const Topology& topology = cluster.topology();
  const auto part = [&](NodeId node) {
    std::string name = topology.names[node];
    std::ranges::replace(name, '.', '_');
    return name;
  };
  std::string text = part(host);
  const HostId first = topology.gpu_domain_of(host);
  if (topology.host.gpus.domain > 1)
    text = fmt::format("gpu-domain{}.{}", topology.gpu_domain_numbers[host], text);
  for (const std::vector<NodeId>& domains : topology.domains)
    text = fmt::format("{}.{}", part(domains[first]), text);
  return text;
}

}  // namespace tutti::topology
