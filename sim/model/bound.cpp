// The bound is the greatest of three that each hold for every algorithm:
// - the farthest rank must be reached;
// - round every GPU, GPU domain, host and group of hosts, some bytes must cross the cables;
// - the ranks together must combine (p - 1) vectors, unless switches can.
// Sources: Chan, Heimlich, Purkayastha and van de Geijn, "Collective communication: theory,
// practice, and experience", 2007; Patarasuk and Yuan, "Bandwidth optimal all-reduce algorithms",
// 2009.
#include "sim/model/bound.hpp"

#include <algorithm>
#include <limits>

#include "sim/model/gpu_fabric.hpp"
#include "sim/model/graph_algorithms.hpp"
#include "sim/model/router.hpp"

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
    time = std::max(time, bytes_across(call, group.ranks, id == source) / group.capacity);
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

// Whether GPU links cross between these groups of hosts too.
bool splits_gpu_domain(const Topology& topology, const std::vector<NodeId>& domains) {
  for (HostId host = 0; host < topology.hosts; ++host) {
    if (domains[host] != domains[topology.gpu_domain_of(host)]) return true;
  }
  return false;
}

double time_on_cables(const Topology& topology, const Call& call,
                      const std::vector<HostGroup>& hosts) {
  double time = 0;
  for (const std::vector<NodeId>& domains : topology.domains) {
    if (splits_gpu_domain(topology, domains)) continue;
    std::vector<HostGroup> groups(topology.nodes());
    for (HostId host = 0; host < topology.hosts; ++host)
      groups[domains[host]].ranks += hosts[host].ranks;
    for (const Cable& cable : topology.cables) {
      if (domains[cable.a] == domains[cable.b]) continue;
      groups[domains[cable.a]].capacity += capacity_of(topology, cable);
      groups[domains[cable.b]].capacity += capacity_of(topology, cable);
    }
    time = std::max(time, time_across(call, groups, domains[call.source]));
  }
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

// A GPU has its links, and its own adapters if the job leaves its domain.
double time_on_gpu_links(const Topology& topology, Call call, const Placement& placement,
                         RankLocation source, bool leaves_domain) {
  std::vector<HostGroup> gpus(topology.hosts * topology.host.gpus.count);
  for (const Cable& cable : topology.gpu_cables) {
    const double rate = cable.bandwidth.value;
    gpus[cable.a].capacity += rate;
    if (topology.is_gpu(cable.b)) gpus[cable.b].capacity += rate;
  }
  for (const RankLocation location : placement.locations) {
    HostGroup& gpu = gpus[gpu_at(topology, location)];
    gpu.ranks = 1;
    if (!leaves_domain) continue;
    const std::uint32_t rails = rails_of(topology, location.host);
    const std::uint32_t pairs = std::min(topology.host.gpus.count, rails);
    const std::span<const LinkId> ports = topology.ports(location.host);
    // Rails are counted with the failed ones, so with those it is not told which are its own.
    const bool any = topology.forwards(location.host) || ports.size() < rails;
    for (std::size_t rail = 0; rail < ports.size(); ++rail) {
      if (any || rail % pairs == location.slot % pairs)
        gpu.capacity += capacity_of(topology, topology.cables[ports[rail] / 2]);
    }
  }
  call.switches_reduce = call.switches_reduce || topology.host.gpus.reduces_in_switch;
  return time_across(call, gpus, gpu_at(topology, source));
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
  const HostModel& host = topology.host;
  if (topology.loopback && !topology.loopback->shared) return host.memory_latency.value;
  const double others = call.ranks - 1;
  double bytes = others * call.size;
  if (call.collective == Collective::allreduce) bytes *= 2;
  if (call.collective == Collective::gather || call.collective == Collective::scatter)
    bytes /= call.ranks;
  return host.memory_latency.value + bytes / host.memory_bandwidth.value;
}

double time_combining(const HostModel& host, const Call& call) {
  if (!reduces(call.collective) || call.switches_reduce || host.gpus.reduces_in_switch) return 0;
  const double vectors = call.ranks - (call.collective == Collective::exscan ? 2 : 1);
  return vectors * call.size / call.ranks / host.reduce_rate.best().value;
}

double time_moving(const Topology& topology, const Call& call, const Placement& placement,
                   RankLocation source) {
  std::vector<HostGroup> hosts(topology.hosts);
  for (const RankLocation location : placement.locations) hosts[location.host].ranks += 1;
  const bool leaves_domain = std::ranges::any_of(placement.locations, [&](RankLocation location) {
    return topology.gpu_domain_of(location.host) != topology.gpu_domain_of(call.source);
  });
  const GpuModel& gpus = topology.host.gpus;
  if (gpus.count == 0 && !leaves_domain) return time_in_memory(topology, call);

  // What a failed GPU link would carry goes through memory or the network instead.
  const bool on_gpu_links =
      gpus.count > 0 && std::ranges::none_of(topology.gpu_cables, &Cable::failed);
  double time =
      on_gpu_links ? time_on_gpu_links(topology, call, placement, source, leaves_domain) : 0;
  if (!leaves_domain) return on_gpu_links ? time + gpus.latency.value : 0;
  // Another host of the source's GPU domain may be nearer to the others.
  if (gpus.domain == 1) {
    const std::vector<double> latencies = latencies_from(topology, call.source);
    for (const RankLocation location : placement.locations)
      time = std::max(time, latencies[location.host]);
  }
  return std::max(time, min_latency(topology) + time_on_cables(topology, call, hosts));
}

}  // namespace

Seconds lower_bound(const Cluster& cluster, const Placement& placement, Collective collective,
                    Bytes size, Rank root) {
  const Topology& topology = cluster.topology();
  const bool is_barrier = collective == Collective::barrier;
  if (placement.ranks() < 2 || (size.value == 0 && !is_barrier)) return {};
  const RankLocation source = placement.locations.at(has_root(collective) ? root : 0);
  const Call call{collective, is_barrier ? 0 : static_cast<double>(size.value),
                  static_cast<double>(placement.ranks()), source.host, topology.sharp};
  const HostModel& host = topology.host;
  const Seconds overhead =
      std::min(host.overhead.best(), host.overhead_of(/*through_memory=*/true).best());
  return {std::max(time_moving(topology, call, placement, source) + (2 * overhead.value),
                   time_combining(host, call))};
}

}  // namespace tutti::topology
