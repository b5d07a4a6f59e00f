#include "sim/model/network.hpp"

#include <algorithm>

#include "sim/model/router.hpp"

namespace tutti {

std::size_t Cluster::hosts() const { return topology_->hosts; }

std::size_t Cluster::adapters() const {
  std::size_t count = 0;
  for (topology::HostId host = 0; host < hosts(); ++host) count += topology_->ports(host).size();
  return count;
}

std::size_t Cluster::switches() const {
  return topology_->wired ? topology_->nodes() - hosts() : 0;
}

std::size_t Cluster::cables() const {
  const auto working = std::ranges::count(topology_->cables, false, &topology::Cable::failed);
  return static_cast<std::size_t>(working) - (topology_->wired ? 0 : hosts());
}

namespace topology {

const HostModel& host_model(const Cluster& cluster) { return cluster.topology().host; }

std::size_t link_count(const Cluster& cluster) { return 2 * cluster.topology().cables.size(); }

Link link(const Cluster& cluster, LinkId id) {
  const Topology& topology = cluster.topology();
  const Cable& cable = topology.cables[id / 2];
  return {topology.efficiency * cable.bandwidth, cable.latency,
          cable.sharing != Cable::Sharing::none};
}

void route(const Cluster& cluster, RankLocation from, RankLocation to, std::vector<LinkId>& links) {
  const Topology& topology = cluster.topology();
  topology.router->route(topology, from, to, links);
}

}  // namespace topology
}  // namespace tutti
