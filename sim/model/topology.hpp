// A cluster as a graph: `cluster.topology()`.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/model/network.hpp"

namespace tutti::topology {

inline constexpr std::size_t max_hosts = std::size_t{1} << 20;
inline constexpr std::size_t max_switches = std::size_t{1} << 20;
inline constexpr std::size_t max_cables = std::size_t{1} << 23;
inline constexpr std::size_t max_ranks = std::size_t{1} << 24;

/// Hosts come first, so a HostId is a NodeId; then the switches.
using NodeId = std::uint32_t;

/// A node of the GPU fabric. GPU g of host h is number h * HostModel::gpus.count + g, and the
/// switches follow the GPUs, one for each GPU domain.
using GpuId = std::uint32_t;

/// Consecutive hosts that share a GPU fabric.
struct GpuDomain {
  HostId first_host = 0;
  std::uint32_t first_cable = 0;  ///< in Topology::gpu_cables
};

/// Cable c is link 2c from `a` to `b`, and link 2c + 1 back.
struct Cable {
  enum class Sharing : std::uint8_t {
    each_way,   ///< full duplex
    both_ways,  ///< all routes use link 2c, whichever way they go
    none,       ///< every flow has the whole rate
  };

  NodeId a = 0;
  NodeId b = 0;
  Bandwidth bandwidth{};    ///< the line rate; 0 while a description has not given one
  Seconds latency{-1};      ///< negative while a description has not given one
  std::uint16_t level = 0;  ///< in Topology::level_names
  Sharing sharing = Sharing::each_way;
  bool failed = false;
};

/// A value that the description did not give.
struct Assumption {
  std::string key;    ///< as for --set: `host.overhead`
  std::string value;  ///< for people: `250 ns`
};

enum class RoutingPolicy : std::uint8_t {
  dmodk,
  ecmp,
  shortest,
  dimension_order,
  tables,
  adaptive
};
/// By RoutingPolicy.
inline constexpr auto routing_names = std::to_array<std::string_view>(
    {"dmodk", "ecmp", "shortest", "dimension-order", "tables", "adaptive"});
inline std::string routing_name(RoutingPolicy policy) {
  return std::string{routing_names[static_cast<std::size_t>(policy)]};
}

/// Unit prices, in any one currency.
struct Prices {
  double of_switch = 0;
  double of_cable = 0;
  double of_adapter = 0;
};

class Router;

class Topology {
 public:
  std::string kind;
  RoutingPolicy routing = RoutingPolicy::shortest;
  std::vector<Assumption> assumed;
  std::vector<std::string> notes;  ///< sentences on what an importer left out or decided
  bool generated = false;  ///< by a regular kind, and not read from a file or a list of links
  std::optional<Prices> prices;
  /// A digest of the description and of the files that it names, without the prices.
  std::uint64_t origin = 0;

  std::size_t hosts = 0;
  std::vector<std::string> names;  ///< by NodeId; no two are equal
  std::vector<Cable> cables;       ///< failed ones too
  /// For platforms that name their cables, by cable; otherwise empty.
  std::vector<std::string> cable_names;
  /// False for a platform whose routes follow no graph. Its graph is then a star that bounds them.
  bool wired = true;
  double efficiency = 1;
  bool sharp = false;  ///< the network's switches can reduce and multicast
  HostModel host;
  /// What a platform file says of messages inside a host. It is their whole cost: they need no
  /// handshake.
  std::optional<LinkModel> loopback;
  /// From a GPU to another, or to its switch. Their numbers follow those of `cables`.
  std::vector<Cable> gpu_cables;
  std::vector<GpuDomain> gpu_domains;             ///< empty without GPUs
  std::vector<std::uint32_t> gpu_domain_numbers;  ///< by host, in `gpu_domains`
  /// The first host of each of Slurm's blocks, in ascending order. No GPU domain spans two blocks.
  std::vector<HostId> blocks;
  std::vector<int> torus;  ///< its sides, if the cluster is one; host i is on router i

  /// Level 0, `host`, is the inside of a host and has no cable. A cable has the level of its upper
  /// end: `leaf` from hosts to leaf switches, `spine` above those, then `core`. Cables between GPUs
  /// have the last level, `gpu`.
  std::vector<std::string> level_names;
  /// By NodeId: 0 for hosts, 1 for leaf switches, and one more for each cable to the nearest leaf.
  /// A spine or a core may have a few hosts too.
  std::vector<std::uint32_t> heights;
  /// `domains[i][node]` is equal for nodes that are joined below some level: from the leaf
  /// switches up, one for each level that joins more hosts, but not all. It is the highest of them.
  std::vector<std::vector<NodeId>> domains;
  /// By NodeId: equal for switches, and hosts that forward, with a path between them.
  std::vector<NodeId> parts;
  std::optional<Bandwidth> known_cut;  ///< the balanced cut's line rate, where a formula gives it
  std::shared_ptr<const Router> router;

  std::size_t nodes() const { return names.size(); }
  bool is_host(NodeId node) const { return node < hosts; }
  /// Whether a switch is above the leaves.
  bool is_upper_switch(NodeId node) const { return heights[node] > 1; }
  /// Whether it is only an arm of the star that stands in for a graph; no route uses it.
  bool is_stand_in(const Cable& cable) const { return !wired && cable.a != cable.b; }
  std::size_t all_cables() const { return cables.size() + gpu_cables.size(); }
  /// The network's cables come first, then those between GPUs.
  const Cable& cable(std::size_t number) const {
    return number < cables.size() ? cables[number] : gpu_cables[number - cables.size()];
  }
  Cable& cable(std::size_t number) {
    return number < cables.size() ? cables[number] : gpu_cables[number - cables.size()];
  }
  LinkId first_gpu_link() const { return static_cast<LinkId>(2 * cables.size()); }
  /// After all cables, each host's memory has a LinkId, and then each of the Pools.
  LinkId first_memory() const {
    return first_gpu_link() + static_cast<LinkId>(2 * gpu_cables.size());
  }
  LinkId first_pool() const { return first_memory() + static_cast<LinkId>(hosts); }
  LinkId end_of_pools() const { return first_pool() + static_cast<LinkId>(2 * (nodes() - hosts)); }

  /// The first host of those that share a GPU fabric with this one; without GPUs, itself.
  HostId gpu_domain_of(HostId member) const {
    return gpu_domains.empty() ? member : gpu_domains[gpu_domain_numbers[member]].first_host;
  }
  bool is_gpu(GpuId node) const { return node < hosts * host.gpus.count; }

  NodeId tail(LinkId link) const { return link % 2 == 0 ? cables[link / 2].a : cables[link / 2].b; }
  NodeId head(LinkId link) const { return tail(link ^ 1U); }
  /// The working links that leave a node for another. A host's are its adapters.
  std::span<const LinkId> ports(NodeId node) const {
    return {ports_.data() + first_port_[node], ports_.data() + first_failed_port_[node]};
  }
  /// The same, followed by the failed ones.
  std::span<const LinkId> all_ports(NodeId node) const {
    return {ports_.data() + first_port_[node], ports_.data() + first_port_[node + 1]};
  }
  /// Switches pass messages on, and so do hosts with a cable straight to another host.
  bool forwards(NodeId node) const { return !is_host(node) || forwarding_hosts_[node]; }

  /// Builds what `ports` and `forwards` read, from the cables.
  void index_ports();

 private:
  std::vector<std::uint32_t> first_port_;
  std::vector<std::uint32_t> first_failed_port_;
  std::vector<LinkId> ports_;
  std::vector<bool> forwarding_hosts_;
};

}  // namespace tutti::topology
