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

std::size_t Cluster::gpus() const { return hosts() * topology_->host.gpus.count; }

std::size_t Cluster::switches() const {
  return topology_->wired ? topology_->nodes() - hosts() : 0;
}

std::size_t Cluster::cables() const {
  const auto working = std::ranges::count(topology_->cables, false, &topology::Cable::failed);
  return static_cast<std::size_t>(working) - (topology_->wired ? 0 : hosts());
}

std::optional<double> Cluster::cost() const {
  const std::optional<topology::Prices>& prices = topology_->prices;
  if (!prices) return std::nullopt;
  std::size_t all_adapters = 0;
  for (topology::HostId host = 0; host < hosts(); ++host)
    all_adapters += topology_->all_ports(host).size();
  const std::size_t all_cables = topology_->cables.size() - (topology_->wired ? 0 : hosts());
  return (prices->of_switch * static_cast<double>(switches())) +
         (prices->of_cable * static_cast<double>(all_cables)) +
         (prices->of_adapter * static_cast<double>(all_adapters));
}

namespace topology {

const HostModel& host_model(const Cluster& cluster) { return cluster.topology().host; }

std::size_t link_count(const Cluster& cluster) { return cluster.topology().first_memory(); }

LinkModel link(const Cluster& cluster, LinkId id) {
  const Topology& topology = cluster.topology();
  if (id >= topology.first_pool()) return topology.router->pools(topology).link(topology, id);
  if (id >= topology.first_memory()) {
    const HostModel& host = topology.host;
    // GPUs meet in memory only after a fault, which must not bring them nearer to each other.
    const Seconds least = host.gpus.count > 0 ? host.gpus.latency : Seconds{};
    return {host.memory_bandwidth, std::max(host.memory_latency, least),
            !topology.loopback || topology.loopback->shared};
  }
  const Cable& cable = topology.cable(id / 2);
  const double efficiency = id < topology.first_gpu_link() ? topology.efficiency : 1;
  return {efficiency * cable.bandwidth, cable.latency, cable.sharing != Cable::Sharing::none};
}

void for_each_carrier(const Cluster& cluster, LinkId id,
                      const std::function<void(LinkId, double)>& use) {
  const Topology& topology = cluster.topology();
  if (id < topology.first_pool()) return use(id, 1);
  topology.router->pools(topology).for_each_member(topology, id, use);
}

void route(const Cluster& cluster, RankLocation from, RankLocation to, std::vector<LinkId>& links) {
  const Topology& topology = cluster.topology();
  const Router& router = *topology.router;
  links.clear();
  router.add_path(topology, terminals(topology, from, to), router.flow_of(from, to), links);
}

}  // namespace topology
}  // namespace tutti
