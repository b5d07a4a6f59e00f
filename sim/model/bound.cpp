// The bound is the greatest of three that each hold for every algorithm:
// - the farthest rank must be reached;
// - some bytes must cross every cut (bound_cuts.hpp): those around each GPU, GPU domain, host and
//   group of hosts, and the worst of all, which maximum flows find;
// - the ranks together must combine (p - 1) vectors, unless switches can.
// Sources: Chan, Heimlich, Purkayastha and van de Geijn, "Collective communication: theory,
// practice, and experience", 2007; Patarasuk and Yuan, "Bandwidth optimal all-reduce algorithms",
// 2009; Zhao et al., "ForestColl", 2024.
#include "sim/model/bound.hpp"

#include <algorithm>
#include <utility>

#include "sim/model/bound_cuts.hpp"
#include "sim/model/gpu_fabric.hpp"
#include "sim/model/graph_algorithms.hpp"

namespace tutti::topology {
namespace {

// No message between hosts has less latency than this.
double min_latency(const Topology& topology) {
  double least = infinity;
  for (HostId host = 0; host < topology.hosts; ++host) {
    for (const LinkId link : topology.ports(host)) {
      const double ends = topology.is_host(topology.head(link)) ? 1 : 2;
      least = std::min(least, ends * topology.cables[link / 2].latency.value);
    }
  }
  return least;
}

double time_in_memory(const Topology& topology, const BoundedCall& call) {
  const double others = call.ranks - 1;
  double bytes = others * call.size;
  if (call.collective == Collective::allreduce) bytes *= 2;
  if (call.collective == Collective::gather || call.collective == Collective::scatter)
    bytes /= call.ranks;
  return bytes / memory_capacity(topology);
}

double time_combining(const HostModel& host, const BoundedCall& call) {
  if (!reduces(call.collective) || call.switches_reduce || host.gpus.reduces_in_switch) return 0;
  const double vectors = call.ranks - (call.collective == Collective::exscan ? 2 : 1);
  return vectors * call.size / call.ranks / host.reduce_rate.best().value;
}

std::vector<LowerBound::Line> lines_for_moving(const Topology& topology, const BoundedCall& call,
                                               const Placement& placement) {
  const bool leaves_domain = std::ranges::any_of(placement.locations, [&](RankLocation location) {
    return topology.gpu_domain_of(location.host) != topology.gpu_domain_of(call.source.host);
  });
  const GpuModel& gpus = topology.host.gpus;
  if (gpus.count == 0 && !leaves_domain)
    return {{topology.host.memory_latency.value, time_in_memory(topology, call)}};

  std::vector<LowerBound::Line> lines;
  if (gpus.count == 0) {
    lines.push_back({min_latency(topology), time_on_worst_cut(topology, call, placement)});
  } else {
    lines.push_back({leaves_domain ? 0 : gpus.latency.value,
                     time_between_gpus(topology, call, placement, leaves_domain)});
  }
  if (!leaves_domain) return lines;
  // Another host of the source's GPU domain may be nearer to the others.
  if (gpus.domain == 1) {
    const std::vector<double> latencies = latencies_from(topology, call.source.host);
    double& farthest = lines.emplace_back().seconds;
    for (const RankLocation location : placement.locations)
      farthest = std::max(farthest, latencies[location.host]);
  }
  lines.push_back({min_latency(topology), time_on_cables(topology, call, placement)});
  return lines;
}

// The cuts of a cluster with a failed GPU link count the detours in full, so they can be wider than
// those of the intact one. But no detour is a gain (see add_gpu_links), so the intact cluster's
// bounds hold too.
std::vector<LowerBound::Line> lines_with_detours(const Topology& topology, const BoundedCall& call,
                                                 const Placement& placement) {
  std::vector<LowerBound::Line> lines = lines_for_moving(topology, call, placement);
  if (std::ranges::none_of(topology.gpu_cables, &Cable::failed)) return lines;
  Topology mended = topology;
  for (Cable& cable : mended.gpu_cables) {
    if (std::exchange(cable.failed, false) && !topology.host.gpus.mesh)
      cable.bandwidth = std::max(cable.bandwidth, topology.host.gpus.bandwidth);
  }
  std::ranges::copy(lines_for_moving(mended, call, placement), std::back_inserter(lines));
  return lines;
}

// The cluster as it is for a call that bypasses slow GPU links. Nothing if it has none.
std::optional<Topology> without_slow_gpu_links(const Topology& topology) {
  std::optional<Topology> changed;
  for (GpuId gpu = 0; topology.is_gpu(gpu); ++gpu) {
    if (!is_worth_bypassing(topology, gpu)) continue;
    if (!changed) changed = topology;
    changed->gpu_cables[gpu].failed = true;
  }
  return changed;
}

double highest_at(const std::vector<LowerBound::Line>& lines, Bytes size) {
  double time = 0;
  for (const LowerBound::Line& line : lines)
    time = std::max(time, line.seconds + (line.per_byte * static_cast<double>(size.value)));
  return time;
}

}  // namespace

LowerBound::LowerBound(const Cluster& cluster, const Placement& placement, Collective collective,
                       Rank root)
    : is_barrier_(collective == Collective::barrier) {
  if (placement.ranks() < 2) return;
  const Topology& topology = cluster.topology();
  const RankLocation source = placement.locations.at(has_root(collective) ? root : 0);
  const BoundedCall call{collective, is_barrier_ ? 0.0 : 1.0,
                         static_cast<double>(placement.ranks()), source, topology.sharp};
  const HostModel& host = topology.host;
  const Seconds overhead =
      std::min(host.overhead.best(), host.overhead_of(/*through_memory=*/true).best());
  const auto lines_on = [&](const Topology& links) {
    std::vector<Line> lines = lines_with_detours(links, call, placement);
    for (Line& line : lines) line.seconds += 2 * overhead.value;
    lines.push_back({0, time_combining(host, call)});
    return lines;
  };
  lines_ = lines_on(topology);
  if (const auto bypassed = without_slow_gpu_links(topology))
    lines_bypassing_ = lines_on(*bypassed);
}

Seconds LowerBound::at(Bytes size) const {
  if (size.value == 0 && !is_barrier_) return {};
  const double time = highest_at(lines_, size);
  return {lines_bypassing_.empty() ? time : std::min(time, highest_at(lines_bypassing_, size))};
}

}  // namespace tutti::topology
