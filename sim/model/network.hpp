// All that the simulator needs to know of a cluster and of a job on it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <tutti/cluster.hpp>
#include <tutti/group.hpp>
#include <tutti/hierarchy.hpp>
#include <vector>

#include "sim/model/host.hpp"

namespace tutti::topology {

using HostId = std::uint32_t;
/// One direction of a cable. The network's come first, then those between GPUs. Past `link_count`
/// are what routes share besides: see Topology::first_memory.
using LinkId = std::uint32_t;

struct LinkModel {
  Bandwidth goodput;  ///< the line rate times the efficiency
  Seconds latency;
  bool shared = true;  ///< false gives every flow the whole rate, as SimGrid's FATPIPE
};

/// Where a rank is. Its slot counts the ranks of its host, and picks its GPU and adapter.
struct RankLocation {
  HostId host = 0;
  std::uint32_t slot = 0;
};

struct Placement {
  std::vector<RankLocation> locations;  ///< by rank
  Hierarchy hierarchy;
  std::vector<Straggler> stragglers;
  Geometry geometry{};               ///< used only with a cluster
  std::optional<Cluster> cluster{};  ///< what `auto` chooses by
  std::vector<std::string> notes{};  ///< sentences on the hostfile's keys that were ignored
  std::string hostlist{};            ///< as Slurm writes it, if tutti chose the hosts

  Rank ranks() const { return static_cast<Rank>(locations.size()); }
  Group group() const;
};

const HostModel& host_model(const Cluster& cluster);
std::size_t link_count(const Cluster& cluster);
LinkModel link(const Cluster& cluster, LinkId id);

/// Calls `use(link, share)` for the links that carry what crosses `id`: its members if it is a
/// pool, or else itself.
void for_each_carrier(const Cluster& cluster, LinkId id,
                      const std::function<void(LinkId, double)>& use);

/// Replaces `links` by one way through the network between locations on two different hosts; it is
/// always the same. Throws InputError if there is none. route.hpp has all that a message crosses.
void route(const Cluster& cluster, RankLocation from, RankLocation to, std::vector<LinkId>& links);

}  // namespace tutti::topology
