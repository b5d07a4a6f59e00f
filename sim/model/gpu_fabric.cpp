#include "sim/model/gpu_fabric.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/model/draft.hpp"

namespace tutti::topology {
namespace {

std::size_t gpus_per_domain(const Topology& topology) {
  return topology.host.gpus.count *
         std::min<std::size_t>(topology.host.gpus.domain, topology.hosts);
}

std::size_t pairs_of(std::size_t count) { return count * (count - 1) / 2; }

}  // namespace

void add_gpu_cables(Topology& topology) {
  const GpuModel& gpus = topology.host.gpus;
  if (gpus.count == 0) return;
  const std::size_t all = topology.hosts * gpus.count;
  const std::size_t each = gpus_per_domain(topology);
  const auto peers = static_cast<double>(each - 1);
  check_size(0, 0,
             static_cast<double>(topology.cables.size()) +
                 (static_cast<double>(all) * (gpus.mesh ? peers / 2 : 1)));

  const auto level = static_cast<std::uint16_t>(topology.level_names.size());
  topology.level_names.emplace_back("gpu");
  for (GpuId gpu = 0; gpu < all; ++gpu) {
    if (!gpus.mesh)
      topology.gpu_cables.push_back({gpu, gpu, gpus.bandwidth, 0.5 * gpus.latency, level});
    for (auto lower = static_cast<GpuId>(gpu - (gpu % each)); gpus.mesh && lower < gpu; ++lower) {
      topology.gpu_cables.push_back(
          {lower, gpu, {gpus.bandwidth.value / peers}, gpus.latency, level});
    }
  }
}

bool add_gpu_links(const Topology& topology, GpuId from, GpuId to, std::vector<LinkId>& links) {
  const LinkId first = topology.first_gpu_link();
  if (!topology.host.gpus.mesh) {
    if (topology.gpu_cables[from].failed || topology.gpu_cables[to].failed) return false;
    links.insert(links.end(), {first + (2 * from), first + (2 * to) + 1});
    return true;
  }
  const std::size_t each = gpus_per_domain(topology);
  const auto [low, high] = std::minmax(from, to);
  const std::size_t cable = (low / each * pairs_of(each)) + pairs_of(high % each) + (low % each);
  if (topology.gpu_cables[cable].failed) return false;
  links.push_back(first + static_cast<LinkId>(2 * cable) + (from == low ? 0 : 1));
  return true;
}

std::array<std::string, 2> gpu_cable_ends(const Topology& topology, const Cable& cable) {
  const std::uint32_t count = topology.host.gpus.count;
  const auto name = [&](GpuId gpu) {
    return fmt::format("{}.gpu{}", topology.names[gpu / count], gpu % count);
  };
  if (cable.a != cable.b) return {name(cable.a), name(cable.b)};
  return {name(cable.a), fmt::format("gpu-switch{}", cable.a / gpus_per_domain(topology))};
}

}  // namespace tutti::topology
