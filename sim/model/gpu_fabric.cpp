#include "sim/model/gpu_fabric.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/model/draft.hpp"

namespace tutti::topology {
namespace {

std::size_t pairs_of(std::size_t count) { return count * (count - 1) / 2; }

// A domain ends when it is full, or where a block does.
void find_gpu_domains(Topology& topology) {
  for (HostId host = 0; host < topology.hosts; ++host) {
    if (host == 0 || host - topology.gpu_domains.back().first_host == topology.host.gpus.domain ||
        std::ranges::binary_search(topology.blocks, host))
      topology.gpu_domains.push_back({host});
    topology.gpu_domain_numbers.push_back(
        static_cast<std::uint32_t>(topology.gpu_domains.size() - 1));
  }
  if (topology.blocks.empty() || topology.host.gpus.domain == 1) return;
  topology.notes.push_back(
      topology.gpu_domains.size() == topology.blocks.size()
          ? "Each block is a GPU domain."
          : fmt::format("Blocks are cut into GPU domains of at most {} hosts; host.gpu_domain "
                        "sets that number.",
                        topology.host.gpus.domain));
}

std::size_t mesh_cable(const Topology& topology, GpuId one, GpuId other) {
  const std::uint32_t count = topology.host.gpus.count;
  const GpuDomain& domain = topology.gpu_domains[topology.gpu_domain_numbers[one / count]];
  const GpuId base = domain.first_host * count;
  const auto [low, high] = std::minmax(one, other);
  return domain.first_cable + pairs_of(high - base) + (low - base);
}

LinkId mesh_link(const Topology& topology, GpuId from, GpuId to) {
  return topology.first_gpu_link() + static_cast<LinkId>(2 * mesh_cable(topology, from, to)) +
         (from < to ? 0 : 1);
}

// The most that a GPU can send without its link to the GPU switch. Returns nothing if that detour
// could beat an intact link, in rate or in latency.
std::optional<Bandwidth> detour_rate(const Topology& topology, GpuId gpu) {
  const GpuModel& gpus = topology.host.gpus;
  const HostId host = gpu / gpus.count;
  Bandwidth rate = topology.host.memory_bandwidth;
  if (gpus.domain > 1) {
    const std::span<const LinkId> ports = topology.all_ports(host);
    Bandwidth fastest;
    for (const LinkId port : ports) {
      const Cable& cable = topology.cables[port / 2];
      if (topology.forwards(host) || 2 * cable.latency < gpus.latency) return std::nullopt;
      fastest = std::max(fastest, topology.efficiency * cable.bandwidth);
    }
    const std::size_t adapters = (ports.size() + gpus.count - 1) / gpus.count;
    rate = rate + (static_cast<double>(adapters) * fastest);
  }
  return rate <= gpus.bandwidth ? std::optional{rate} : std::nullopt;
}

}  // namespace

void add_gpu_cables(Topology& topology) {
  const GpuModel& gpus = topology.host.gpus;
  if (gpus.count == 0) return;
  const auto all = static_cast<GpuId>(topology.hosts * gpus.count);
  const auto peers =
      static_cast<double>((gpus.count * std::min<std::size_t>(gpus.domain, topology.hosts)) - 1);
  check_size(0, 0,
             static_cast<double>(topology.cables.size()) + (all * (gpus.mesh ? peers / 2 : 1)));
  find_gpu_domains(topology);

  const auto level = static_cast<std::uint16_t>(topology.level_names.size());
  topology.level_names.emplace_back("gpu");
  std::vector<Cable>& cables = topology.gpu_cables;
  for (GpuId gpu = 0; gpu < all; ++gpu) {
    const std::uint32_t number = topology.gpu_domain_numbers[gpu / gpus.count];
    GpuDomain& domain = topology.gpu_domains[number];
    const GpuId first = domain.first_host * gpus.count;
    if (gpu == first) domain.first_cable = static_cast<std::uint32_t>(cables.size());
    if (!gpus.mesh)
      cables.push_back({gpu, all + number, gpus.bandwidth, 0.5 * gpus.latency, level});
    for (GpuId lower = first; gpus.mesh && lower < gpu; ++lower)
      cables.push_back({lower, gpu, {gpus.bandwidth.value / peers}, gpus.latency, level});
  }
}

// The relay with the fastest links wins. The search starts at a place that depends on the pair, so
// that several failures do not all load one GPU.
std::optional<GpuId> relay_between(const Topology& topology, GpuId from, GpuId to) {
  const std::uint32_t count = topology.host.gpus.count;
  const std::size_t number = topology.gpu_domain_numbers[from / count];
  const GpuId first = topology.gpu_domains[number].first_host * count;
  const auto end_host = static_cast<HostId>(number + 1 < topology.gpu_domains.size()
                                                ? topology.gpu_domains[number + 1].first_host
                                                : topology.hosts);
  const std::uint32_t members = (end_host * count) - first;
  std::optional<GpuId> best;
  Bandwidth best_rate;
  for (std::uint32_t i = 0; i < members; ++i) {
    const GpuId relay = first + ((from + to + i) % members);
    if (relay == from || relay == to) continue;
    const Cable& there = topology.gpu_cables[mesh_cable(topology, from, relay)];
    const Cable& onward = topology.gpu_cables[mesh_cable(topology, relay, to)];
    const Bandwidth rate = std::min(there.bandwidth, onward.bandwidth);
    if (there.failed || onward.failed || rate <= best_rate) continue;
    best = relay;
    best_rate = rate;
  }
  return best;
}

bool is_worth_bypassing(const Topology& topology, GpuId gpu) {
  const GpuModel& gpus = topology.host.gpus;
  if (gpus.mesh) return false;
  const Cable& cable = topology.gpu_cables[gpu];
  return !cable.failed && cable.bandwidth < gpus.bandwidth &&
         cable.bandwidth < detour_rate(topology, gpu).value_or(Bandwidth{});
}

bool add_gpu_links(const Topology& topology, GpuId from, GpuId to, bool bypass,
                   std::vector<LinkId>& links) {
  if (topology.host.gpus.mesh) {
    const bool failed = topology.gpu_cables[mesh_cable(topology, from, to)].failed;
    const std::optional<GpuId> relay = failed ? relay_between(topology, from, to) : std::nullopt;
    if (relay) links.push_back(mesh_link(topology, from, *relay));
    links.push_back(mesh_link(topology, relay.value_or(from), to));
    return !failed || relay.has_value();
  }
  bool joins = true;
  for (const auto& [gpu, direction] : {std::pair{from, 0U}, std::pair{to, 1U}}) {
    const bool is_down =
        topology.gpu_cables[gpu].failed || (bypass && is_worth_bypassing(topology, gpu));
    if (!is_down || !detour_rate(topology, gpu))
      links.push_back(topology.first_gpu_link() + (2 * gpu) + direction);
    joins = joins && !is_down;
  }
  return joins;
}

std::array<std::string, 2> gpu_cable_ends(const Topology& topology, const Cable& cable) {
  const std::uint32_t count = topology.host.gpus.count;
  const auto name = [&](GpuId node) {
    return topology.is_gpu(node)
               ? fmt::format("{}.gpu{}", topology.names[node / count], node % count)
               : fmt::format("gpu-switch{}", node - (topology.hosts * count));
  };
  return {name(cable.a), name(cable.b)};
}

}  // namespace tutti::topology
