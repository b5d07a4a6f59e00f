#include "sim/model/nccl_job.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace tutti::topology::nccl {

Team::Team(const Topology& topology, std::span<const RankLocation> locations)
    : ranks(static_cast<double>(locations.size())),
      smallest_domain(ranks),
      network_efficiency(topology.efficiency),
      has_nvls(topology.host.gpus.reduces_in_switch),
      has_sharp(topology.sharp),
      hardware(topology.host.nccl.hardware) {
  const GpuModel& gpus = topology.host.gpus;
  std::map<HostId, double> on_host;
  for (const RankLocation location : locations) ++on_host[location.host];
  struct Domain {
    double ranks = 0;
    double adapters = 0;
  };
  std::map<HostId, Domain> by_first_host;
  for (const auto& [host, count] : on_host) {
    // A GPU sends only through its own adapters.
    const double all =
        topology.forwards(host) ? 1 : static_cast<double>(topology.ports(host).size());
    Domain& domain = by_first_host[topology.gpu_domain_of(host)];
    domain.ranks += count;
    domain.adapters += std::min(all, count * std::ceil(all / gpus.count));
    for (const LinkId link : topology.ports(host))
      adapter_rate = std::max(adapter_rate, topology.cables[link / 2].bandwidth.value);
  }
  hosts = static_cast<double>(on_host.size());
  domains = static_cast<double>(by_first_host.size());
  adapters = free_rate.value;
  for (const auto& [host, domain] : by_first_host) {
    smallest_domain = std::min(smallest_domain, domain.ranks);
    adapters = std::clamp(domain.adapters, 1.0, adapters);
  }

  gpu_rate = shares_domains() ? gpus.bandwidth.value : free_rate.value;
  // On a mesh, the links to GPUs outside the team stay idle.
  if (gpus.mesh && shares_domains()) {
    const auto joined = static_cast<double>(std::min<std::size_t>(gpus.domain, topology.hosts));
    gpu_rate *= ((ranks / domains) - 1) / ((gpus.count * joined) - 1);
  }
  if (!spans_domains()) {
    adapter_rate = free_rate.value;
    return;
  }
  constexpr double max_rings = 64;
  rings = std::clamp(std::ceil(gpu_rate / adapter_rate), 1.0, std::min(adapters, max_rings));
}

double Team::height() const { return std::floor(std::log2(domains)); }

double Team::heads() const {
  constexpr double max_heads = 32;
  return std::min(smallest_domain, max_heads);
}

}  // namespace tutti::topology::nccl
