// The bound is the greatest of three that each hold for every algorithm:
// - the farthest rank must be reached;
// - some bytes must cross every cut: those round each GPU, GPU domain, host and group of hosts, and
//   the worst of all, which maximum flows find;
// - the ranks together must combine (p - 1) vectors, unless switches can.
// Sources: Chan, Heimlich, Purkayastha and van de Geijn, "Collective communication: theory,
// practice, and experience", 2007; Patarasuk and Yuan, "Bandwidth optimal all-reduce algorithms",
// 2009; Zhao et al., "ForestColl", 2024.
#include "sim/model/bound.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sim/model/gpu_fabric.hpp"
#include "sim/model/graph_algorithms.hpp"
#include "sim/model/router.hpp"
#include "sim/model/wiring.hpp"

namespace tutti::topology {
namespace {

struct Call {
  Collective collective;
  double size;
  double ranks;
  HostId source;         // the root's host, or else that of rank 0
  bool switches_reduce;  // between the groups of ranks in question
};

struct HostGroup {
  double ranks = 0;
  double capacity = 0;  // in each direction
  double borrowed = 0;  // more that it can use, but that another group counts as its own
};

// What must enter or leave a group of ranks, whichever is more.
double bytes_across(const Call& call, double inside, bool has_source) {
  const double block = call.size / call.ranks;
  const double outside = call.ranks - inside;
  switch (call.collective) {
    case Collective::allreduce:
    case Collective::reduce:
    case Collective::broadcast:
    case Collective::scan:
    case Collective::exscan: return call.size;
    case Collective::allgather:
    case Collective::reduce_scatter: return std::max(inside, outside) * block;
    case Collective::gather:
    case Collective::scatter: return (has_source ? outside : inside) * block;
    case Collective::alltoall: return inside * outside * block;
    case Collective::barrier: break;
  }
  return 0;
}

// `groups` are indexed by NodeId; those without ranks do not count.
double time_across(const Call& call, const std::vector<HostGroup>& groups, NodeId source) {
  double time = 0;
  double count = 0;
  double capacity = 0;
  for (NodeId id = 0; id < groups.size(); ++id) {
    const HostGroup& group = groups[id];
    if (group.ranks == 0) continue;
    if (group.ranks == call.ranks) return 0;
    time = std::max(
        time, bytes_across(call, group.ranks, id == source) / (group.capacity + group.borrowed));
    count += 1;
    capacity += group.capacity;
  }
  // An element takes count - 1 messages to be summed somewhere, and as many to be spread. A switch
  // that reduces needs only one from each group.
  if (call.collective != Collective::allreduce || call.switches_reduce) return time;
  return std::max(time, 2 * (count - 1) * call.size / capacity);
}

double capacity_of(const Topology& topology, const Cable& cable) {
  if (cable.failed) return 0;
  return cable.sharing == Cable::Sharing::none ? infinity
                                               : topology.efficiency * cable.bandwidth.value;
}

double memory_capacity(const Topology& topology) {
  const bool is_shared = !topology.loopback || topology.loopback->shared;
  return is_shared ? topology.host.memory_bandwidth.value : infinity;
}

// Whether GPU links cross between these groups of hosts too.
bool splits_gpu_domain(const Topology& topology, const std::vector<NodeId>& domains) {
  for (HostId host = 0; host < topology.hosts; ++host) {
    if (domains[host] != domains[topology.gpu_domain_of(host)]) return true;
  }
  return false;
}

// `domains` is equal for the nodes of one group.
double time_between(const Topology& topology, const Call& call, const std::vector<HostGroup>& hosts,
                    const std::vector<NodeId>& domains) {
  if (splits_gpu_domain(topology, domains)) return 0;
  std::vector<HostGroup> groups(topology.nodes());
  for (HostId host = 0; host < topology.hosts; ++host)
    groups[domains[host]].ranks += hosts[host].ranks;
  for (const Cable& cable : topology.cables) {
    if (domains[cable.a] == domains[cable.b]) continue;
    groups[domains[cable.a]].capacity += capacity_of(topology, cable);
    groups[domains[cable.b]].capacity += capacity_of(topology, cable);
  }
  return time_across(call, groups, domains[call.source]);
}

// The groups of a direct network: each switch with its hosts, and the halves of a torus.
std::vector<std::vector<NodeId>> direct_domains(const Topology& topology) {
  if (!is_direct(topology)) return {};
  std::vector<NodeId> sites(topology.nodes());
  std::iota(sites.begin(), sites.end(), 0);
  for (HostId host = 0; host < topology.hosts; ++host) {
    if (!topology.forwards(host) && !topology.all_ports(host).empty())
      sites[host] = topology.head(std::ranges::min(topology.all_ports(host)));
  }
  std::vector<std::vector<NodeId>> all{sites};
  const TorusLayout torus = find_torus(topology);
  for (int stride = 1; const int side : torus.sides) {
    std::vector<NodeId>& halves = all.emplace_back(topology.nodes());
    for (HostId host = 0; host < topology.hosts; ++host)
      halves[host] = halves[sites[host]] = torus.routers[host] / stride % side < side / 2 ? 0 : 1;
    stride *= side;
  }
  return all;
}

double time_on_cables(const Topology& topology, const Call& call,
                      const std::vector<HostGroup>& hosts) {
  double time = 0;
  for (const std::vector<NodeId>& domains : topology.domains)
    time = std::max(time, time_between(topology, call, hosts, domains));
  for (const std::vector<NodeId>& domains : direct_domains(topology))
    time = std::max(time, time_between(topology, call, hosts, domains));
  std::vector<HostGroup> groups(topology.hosts);
  for (HostId host = 0; host < topology.hosts; ++host) {
    if (hosts[host].ranks == 0) continue;
    HostGroup& group = groups[topology.gpu_domain_of(host)];
    group.ranks += hosts[host].ranks;
    for (const LinkId link : topology.ports(host))
      group.capacity += capacity_of(topology, topology.cables[link / 2]);
  }
  return std::max(time, time_across(call, groups, topology.gpu_domain_of(call.source)));
}

// How a job's GPUs reach each other and the network.
class GpuAccess {
 public:
  GpuAccess(const Topology& topology, const Placement& placement, bool leaves_domain)
      : uses_network(leaves_domain),
        topology_(topology),
        has_rank_(topology.hosts * topology.host.gpus.count),
        detours_(has_rank_.size()) {
    const std::uint32_t count = topology.host.gpus.count;
    for (const RankLocation location : placement.locations)
      has_rank_[gpu_at(topology, location)] = true;
    for (const Cable& cable : topology.gpu_cables) {
      const bool is_mesh = topology.is_gpu(cable.b);
      // The link of a GPU without a rank leads only to that GPU's adapter.
      if (!cable.failed ||
          !(leaves_domain || (has_rank_[cable.a] && (!is_mesh || has_rank_[cable.b]))))
        continue;
      if (is_mesh && relay_between(topology, cable.a, cable.b)) continue;
      uses_network = uses_network || topology.host.gpus.domain > 1;
      if (is_mesh) detours_[cable.a] = detours_[cable.b] = true;
      if (!is_mesh) std::fill_n(detours_.begin() + (cable.a - (cable.a % count)), count, true);
    }
  }

  // What a failed GPU link would carry goes through memory or the network instead.
  bool uses_memory(GpuId gpu) const { return detours_[gpu]; }

  // Calls `use(link)` for each adapter that a GPU reaches without the GPU fabric.
  template <class Use>
  void for_each_adapter(RankLocation gpu, const Use& use) const {
    if (!uses_network) return;
    const std::span<const LinkId> all = topology_.all_ports(gpu.host);
    std::vector<LinkId> by_rail{all.begin(), all.end()};
    std::ranges::sort(by_rail);
    const std::uint32_t pairs = std::min(topology_.host.gpus.count, rails_of(topology_, gpu.host));
    for (std::size_t rail = 0; rail < by_rail.size(); ++rail) {
      if (rail % pairs == gpu.slot % pairs) use(by_rail[rail]);
    }
  }

  bool uses_network;

 private:
  const Topology& topology_;
  std::vector<bool> has_rank_;
  std::vector<bool> detours_;
};

double time_on_gpu_links(const Topology& topology, Call call, const Placement& placement,
                         RankLocation source, const GpuAccess& access) {
  std::vector<HostGroup> gpus(topology.hosts * topology.host.gpus.count);
  for (const Cable& cable : topology.gpu_cables) {
    const double rate = cable.failed ? 0 : cable.bandwidth.value;
    gpus[cable.a].capacity += rate;
    if (topology.is_gpu(cable.b)) gpus[cable.b].capacity += rate;
  }
  std::vector<bool> memory_counted(topology.hosts);
  for (const RankLocation location : placement.locations) {
    HostGroup& gpu = gpus[gpu_at(topology, location)];
    gpu.ranks = 1;
    access.for_each_adapter(location, [&](LinkId link) {
      gpu.capacity += capacity_of(topology, topology.cables[link / 2]);
    });
    if (!access.uses_memory(gpu_at(topology, location))) continue;
    (memory_counted[location.host] ? gpu.borrowed : gpu.capacity) += memory_capacity(topology);
    memory_counted[location.host] = true;
  }
  call.switches_reduce = call.switches_reduce || topology.host.gpus.reduces_in_switch;
  return time_across(call, gpus, gpu_at(topology, source));
}

// The nodes are the cluster's, then the GPU fabric's, and then some for adapters and memories.
CutFinder graph_of_gpus(const Topology& topology, const GpuAccess& access) {
  const std::uint32_t count = topology.host.gpus.count;
  const auto first_gpu = static_cast<NodeId>(topology.nodes());
  CutFinder graph{first_gpu + (topology.hosts * count) + topology.gpu_domains.size()};
  for (const Cable& cable : topology.gpu_cables) {
    if (!cable.failed)
      graph.connect(first_gpu + cable.a, first_gpu + cable.b, cable.bandwidth.value);
  }
  std::vector<NodeId> adapters(topology.cables.size());
  for (std::size_t i = 0; i < topology.cables.size(); ++i) {
    const Cable& cable = topology.cables[i];
    const auto [low, high] = std::minmax(cable.a, cable.b);
    adapters[i] = topology.forwards(low) ? low : graph.add_node();
    if (low != high) graph.connect(adapters[i], high, capacity_of(topology, cable));
  }
  for (HostId host = 0; host < topology.hosts; ++host) {
    const NodeId memory = graph.add_node();
    for (std::uint32_t slot = 0; slot < count; ++slot) {
      const GpuId gpu = gpu_at(topology, {host, slot});
      if (access.uses_memory(gpu))
        graph.connect(first_gpu + gpu, memory, memory_capacity(topology));
      access.for_each_adapter({host, slot}, [&](LinkId link) {
        graph.connect(first_gpu + gpu, topology.forwards(host) ? host : adapters[link / 2],
                      capacity_of(topology, topology.cables[link / 2]));
      });
    }
  }
  return graph;
}

// On an even tree the groups' own cuts are the worst, so no flows are needed.
double time_on_worst_cut(const Topology& topology, const Call& call, const Placement& placement,
                         RankLocation source, const GpuAccess* access) {
  constexpr double max_work = 2e7;  // about a second
  const std::size_t ends = access != nullptr
                               ? placement.locations.size()
                               : static_cast<std::size_t>(placement.hierarchy.domains(0));
  const std::size_t cables = topology.cables.size() + topology.gpu_cables.size();
  if (static_cast<double>(ends * (ends + cables)) > max_work ||
      !(is_direct(topology) || is_uneven(topology)))
    return 0;
  CutFinder graph =
      access != nullptr ? graph_of_gpus(topology, *access) : CutFinder{topology.nodes()};
  for (const Cable& cable : topology.cables) {
    if (access == nullptr && cable.a != cable.b)
      graph.connect(cable.a, cable.b, capacity_of(topology, cable));
  }
  const auto node_of = [&](RankLocation location) {
    return access != nullptr ? static_cast<NodeId>(topology.nodes()) + gpu_at(topology, location)
                             : location.host;
  };
  for (const RankLocation location : placement.locations) graph.add_rank(node_of(location));
  if (!has_blocks(call.collective)) return call.size / graph.narrowest().capacity;
  const CutFinder::Cut cut =
      has_root(call.collective) ? graph.most_crowded(node_of(source)) : graph.most_crowded();
  return cut.ranks * call.size / call.ranks / cut.capacity;
}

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

double time_in_memory(const Topology& topology, const Call& call) {
  const double others = call.ranks - 1;
  double bytes = others * call.size;
  if (call.collective == Collective::allreduce) bytes *= 2;
  if (call.collective == Collective::gather || call.collective == Collective::scatter)
    bytes /= call.ranks;
  return bytes / memory_capacity(topology);
}

double time_combining(const HostModel& host, const Call& call) {
  if (!reduces(call.collective) || call.switches_reduce || host.gpus.reduces_in_switch) return 0;
  const double vectors = call.ranks - (call.collective == Collective::exscan ? 2 : 1);
  return vectors * call.size / call.ranks / host.reduce_rate.best().value;
}

// For a call of one byte.
std::vector<LowerBound::Line> lines_for_moving(const Topology& topology, const Call& call,
                                               const Placement& placement, RankLocation source) {
  std::vector<HostGroup> hosts(topology.hosts);
  for (const RankLocation location : placement.locations) hosts[location.host].ranks += 1;
  const bool leaves_domain = std::ranges::any_of(placement.locations, [&](RankLocation location) {
    return topology.gpu_domain_of(location.host) != topology.gpu_domain_of(call.source);
  });
  const GpuModel& gpus = topology.host.gpus;
  if (gpus.count == 0 && !leaves_domain)
    return {{topology.host.memory_latency.value, time_in_memory(topology, call)}};

  std::vector<LowerBound::Line> lines;
  if (gpus.count == 0) {
    lines.push_back(
        {min_latency(topology), time_on_worst_cut(topology, call, placement, source, nullptr)});
  } else {
    const GpuAccess access{topology, placement, leaves_domain};
    const double latency = leaves_domain ? 0 : gpus.latency.value;
    lines.push_back({latency, time_on_gpu_links(topology, call, placement, source, access)});
    lines.push_back({latency, time_on_worst_cut(topology, call, placement, source, &access)});
  }
  if (!leaves_domain) return lines;
  // Another host of the source's GPU domain may be nearer to the others.
  if (gpus.domain == 1) {
    const std::vector<double> latencies = latencies_from(topology, call.source);
    double& farthest = lines.emplace_back().seconds;
    for (const RankLocation location : placement.locations)
      farthest = std::max(farthest, latencies[location.host]);
  }
  lines.push_back({min_latency(topology), time_on_cables(topology, call, hosts)});
  return lines;
}

// The cuts of a cluster with a failed GPU link count the detours in full, so they can be wider than
// those of the intact one. But no detour is a gain (see add_gpu_links), so the latter hold too.
std::vector<LowerBound::Line> lines_with_detours(const Topology& topology, const Call& call,
                                                 const Placement& placement, RankLocation source) {
  std::vector<LowerBound::Line> lines = lines_for_moving(topology, call, placement, source);
  if (std::ranges::none_of(topology.gpu_cables, &Cable::failed)) return lines;
  Topology mended = topology;
  for (Cable& cable : mended.gpu_cables) {
    if (std::exchange(cable.failed, false) && !topology.host.gpus.mesh)
      cable.bandwidth = std::max(cable.bandwidth, topology.host.gpus.bandwidth);
  }
  std::ranges::copy(lines_for_moving(mended, call, placement, source), std::back_inserter(lines));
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
  const Call call{collective, is_barrier_ ? 0.0 : 1.0, static_cast<double>(placement.ranks()),
                  source.host, topology.sharp};
  const HostModel& host = topology.host;
  const Seconds overhead =
      std::min(host.overhead.best(), host.overhead_of(/*through_memory=*/true).best());
  const auto lines_on = [&](const Topology& links) {
    std::vector<Line> lines = lines_with_detours(links, call, placement, source);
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
