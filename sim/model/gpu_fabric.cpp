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

bool add_gpu_links(const Topology& topology, GpuId from, GpuId to, std::vector<LinkId>& links) {
  const LinkId first = topology.first_gpu_link();
  if (!topology.host.gpus.mesh) {
    if (topology.gpu_cables[from].failed || topology.gpu_cables[to].failed) return false;
    links.insert(links.end(), {first + (2 * from), first + (2 * to) + 1});
    return true;
  }
  const std::uint32_t count = topology.host.gpus.count;
  const GpuDomain& domain = topology.gpu_domains[topology.gpu_domain_numbers[from / count]];
  const GpuId base = domain.first_host * count;
  const auto [low, high] = std::minmax(from, to);
  const std::size_t cable = domain.first_cable + pairs_of(high - base) + (low - base);
  if (topology.gpu_cables[cable].failed) return false;
  links.push_back(first + static_cast<LinkId>(2 * cable) + (from == low ? 0 : 1));
  return true;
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
