#include "sim/model/bound_cuts.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sim/model/gpu_fabric.hpp"
#include "sim/model/graph_algorithms.hpp"
#include "sim/model/terminals.hpp"
#include "sim/model/wiring.hpp"

namespace tutti::topology {
namespace {

struct HostGroup {
  double ranks = 0;
  double capacity = 0;  // in each direction
  double borrowed = 0;  // more that it can use, but that another group counts as its own
};

// What must enter or leave a group of ranks, whichever is more.
double bytes_across(const BoundedCall& call, double inside, bool has_source) {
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
double time_across(const BoundedCall& call, const std::vector<HostGroup>& groups, NodeId source) {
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

// Whether GPU links cross between these groups of hosts too.
bool splits_gpu_domain(const Topology& topology, const std::vector<NodeId>& domains) {
  for (HostId host = 0; host < topology.hosts; ++host) {
    if (domains[host] != domains[topology.gpu_domain_of(host)]) return true;
  }
  return false;
}

// `domains` is equal for the nodes of one group.
double time_between(const Topology& topology, const BoundedCall& call,
                    const std::vector<HostGroup>& hosts, const std::vector<NodeId>& domains) {
  if (splits_gpu_domain(topology, domains)) return 0;
  std::vector<HostGroup> groups(topology.nodes());
  for (HostId host = 0; host < topology.hosts; ++host)
    groups[domains[host]].ranks += hosts[host].ranks;
  for (const Cable& cable : topology.cables) {
    if (domains[cable.a] == domains[cable.b]) continue;
    groups[domains[cable.a]].capacity += capacity_of(topology, cable);
    groups[domains[cable.b]].capacity += capacity_of(topology, cable);
  }
  return time_across(call, groups, domains[call.source.host]);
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

// How a job's GPUs reach each other and the network.
class GpuAccess {
 public:
  GpuAccess(const Topology& topology, const Placement& placement, bool leaves_domain)
      : topology_(topology),
        uses_network_(leaves_domain),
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
      uses_network_ = uses_network_ || topology.host.gpus.domain > 1;
      if (is_mesh) detours_[cable.a] = detours_[cable.b] = true;
      if (!is_mesh) std::fill_n(detours_.begin() + (cable.a - (cable.a % count)), count, true);
    }
  }

  // What a failed GPU link would carry goes through memory or the network instead.
  bool uses_memory(GpuId gpu) const { return detours_[gpu]; }

  // Calls `use(link)` for each adapter that a GPU reaches without the GPU fabric.
  template <class Use>
  void for_each_adapter(RankLocation gpu, const Use& use) const {
    if (!uses_network_) return;
    const std::span<const LinkId> all = topology_.all_ports(gpu.host);
    std::vector<LinkId> by_rail{all.begin(), all.end()};
    std::ranges::sort(by_rail);
    const std::uint32_t pairs = std::min(topology_.host.gpus.count, rails_of(topology_, gpu.host));
    for (std::size_t rail = 0; rail < by_rail.size(); ++rail) {
      if (rail % pairs == gpu.slot % pairs) use(by_rail[rail]);
    }
  }

 private:
  const Topology& topology_;
  bool uses_network_;
  std::vector<bool> has_rank_;
  std::vector<bool> detours_;
};

double time_on_gpu_links(const Topology& topology, BoundedCall call, const Placement& placement,
                         const GpuAccess& access) {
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
  return time_across(call, gpus, gpu_at(topology, call.source));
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

// On an even tree the groups' own cuts are the worst, so no flows are needed. `ends` is the number
// of nodes that have ranks.
bool is_worth_searching(const Topology& topology, std::size_t ends) {
  constexpr double max_work = 2e7;  // about a second
  return static_cast<double>(ends * (ends + topology.all_cables())) <= max_work &&
         (is_direct(topology) || is_uneven(topology));
}

// `node_of(location)` is the node of the graph that holds a rank.
double time_by_max_flows(CutFinder graph, const BoundedCall& call, const Placement& placement,
                         const auto& node_of) {
  for (const RankLocation location : placement.locations) graph.add_rank(node_of(location));
  if (!has_blocks(call.collective)) return call.size / graph.narrowest().capacity;
  const CutFinder::Cut cut =
      has_root(call.collective) ? graph.most_crowded(node_of(call.source)) : graph.most_crowded();
  return cut.ranks * call.size / call.ranks / cut.capacity;
}

}  // namespace

double memory_capacity(const Topology& topology) {
  const bool is_shared = !topology.loopback || topology.loopback->shared;
  return is_shared ? topology.host.memory_bandwidth.value : infinity;
}

double time_on_cables(const Topology& topology, const BoundedCall& call,
                      const Placement& placement) {
  std::vector<HostGroup> hosts(topology.hosts);
  for (const RankLocation location : placement.locations) hosts[location.host].ranks += 1;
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
  return std::max(time, time_across(call, groups, topology.gpu_domain_of(call.source.host)));
}

double time_on_worst_cut(const Topology& topology, const BoundedCall& call,
                         const Placement& placement) {
  if (!is_worth_searching(topology, placement.hierarchy.domains(0))) return 0;
  CutFinder graph{topology.nodes()};
  for (const Cable& cable : topology.cables) {
    if (cable.a != cable.b) graph.connect(cable.a, cable.b, capacity_of(topology, cable));
  }
  return time_by_max_flows(std::move(graph), call, placement,
                           [](RankLocation location) { return location.host; });
}

double time_between_gpus(const Topology& topology, const BoundedCall& call,
                         const Placement& placement, bool leaves_domain) {
  const GpuAccess access{topology, placement, leaves_domain};
  const double around_each = time_on_gpu_links(topology, call, placement, access);
  if (!is_worth_searching(topology, placement.locations.size())) return around_each;
  const auto node_of = [&](RankLocation location) {
    return static_cast<NodeId>(topology.nodes()) + gpu_at(topology, location);
  };
  return std::max(around_each,
                  time_by_max_flows(graph_of_gpus(topology, access), call, placement, node_of));
}

}  // namespace tutti::topology
