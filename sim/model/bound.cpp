// The bound is the greatest of three that each hold for every algorithm:
// - the farthest rank must be reached;
// - round every host and every group of hosts, some bytes must cross the cables;
// - the ranks together must combine (p - 1) vectors.
// Sources: Chan, Heimlich, Purkayastha and van de Geijn, "Collective communication: theory,
// practice, and experience", 2007; Patarasuk and Yuan, "Bandwidth optimal all-reduce algorithms",
// 2009.
#include "sim/model/bound.hpp"

#include <algorithm>
#include <limits>

#include "sim/model/graph_algorithms.hpp"
#include "sim/model/router.hpp"

namespace tutti::topology {
namespace {

struct Call {
  Collective collective;
  double size;
  double ranks;
  HostId source;  // the root's host, or else that of rank 0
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
  // An element takes count - 1 messages to be summed somewhere, and as many to be spread.
  if (call.collective != Collective::allreduce) return time;
  return std::max(time, 2 * (count - 1) * call.size / capacity);
}

double capacity_of(const Topology& topology, const Cable& cable) {
  if (cable.failed) return 0;
  return cable.sharing == Cable::Sharing::none ? infinity
                                               : topology.efficiency * cable.bandwidth.value;
}

double time_on_cables(const Topology& topology, const Call& call, std::vector<HostGroup> hosts) {
  double time = 0;
  for (const std::vector<NodeId>& domains : topology.domains) {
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
  for (HostId host = 0; host < topology.hosts; ++host) {
    std::span<const LinkId> ports = topology.ports(host);
    if (topology.router->keeps_to_slots() && !topology.forwards(host)) {
      ports = ports.first(std::min(ports.size(), static_cast<std::size_t>(hosts[host].ranks)));
    }
    for (const LinkId link : ports)
      hosts[host].capacity += capacity_of(topology, topology.cables[link / 2]);
  }
  return std::max(time, time_across(call, hosts, call.source));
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

double time_in_memory(const HostModel& host, const Call& call) {
  const double others = call.ranks - 1;
  double bytes = others * call.size;
  if (call.collective == Collective::allreduce) bytes *= 2;
  if (call.collective == Collective::gather || call.collective == Collective::scatter)
    bytes /= call.ranks;
  return host.memory_latency.value + bytes / host.memory_bandwidth.value;
}

double time_combining(const HostModel& host, const Call& call) {
  if (!reduces(call.collective)) return 0;
  const double vectors = call.ranks - (call.collective == Collective::exscan ? 2 : 1);
  return vectors * call.size / call.ranks / host.reduce_rate.value;
}

}  // namespace

Seconds lower_bound(const Cluster& cluster, const Placement& placement, Collective collective,
                    Bytes size, Rank root) {
  const Topology& topology = cluster.topology();
  const bool is_barrier = collective == Collective::barrier;
  if (placement.ranks() < 2 || (size.value == 0 && !is_barrier)) return {};
  const Call call{collective, is_barrier ? 0 : static_cast<double>(size.value),
                  static_cast<double>(placement.ranks()),
                  placement.locations.at(has_root(collective) ? root : 0).host};
  std::vector<HostGroup> hosts(topology.hosts);
  for (const RankLocation location : placement.locations) hosts[location.host].ranks += 1;

  double moving = 0;
  if (hosts[call.source].ranks == call.ranks) {
    moving = time_in_memory(topology.host, call);
  } else {
    const std::vector<double> latencies = latencies_from(topology, call.source);
    for (const RankLocation location : placement.locations)
      moving = std::max(moving, latencies[location.host]);
    moving =
        std::max(moving, min_latency(topology) + time_on_cables(topology, call, std::move(hosts)));
  }
  return {std::max(moving + 2 * topology.host.overhead.value, time_combining(topology.host, call))};
}

}  // namespace tutti::topology
