// All that the simulator needs to know of a cluster and of a job on it.
#pragma once

#include <cstdint>
#include <string>
#include <tutti/cluster.hpp>
#include <tutti/hierarchy.hpp>
#include <vector>

namespace tutti::topology {

using HostId = std::uint32_t;
/// One direction of a cable.
using LinkId = std::uint32_t;

struct Link {
  Bandwidth goodput;  ///< the line rate times the efficiency
  Seconds latency;
  bool shared = true;  ///< false gives every flow the whole rate, as SimGrid's FATPIPE
};

/// What happens inside a host. An infinite rate means that the work is free.
struct HostModel {
  Seconds overhead;            ///< processor time for a message, at each end
  Bandwidth reduce_rate;       ///< of one rank, in bytes of result
  Bandwidth copy_rate;         ///< of one rank; also caps one message inside a host
  Bytes eager_limit;           ///< a larger message waits for its receiver and a handshake
  Bandwidth memory_bandwidth;  ///< shared by all messages inside a host
  Seconds memory_latency;      ///< of a message inside a host
};

/// Where a rank is. Its slot counts the ranks of its host, and picks the adapter.
struct RankLocation {
  HostId host = 0;
  std::uint32_t slot = 0;
};

struct Placement {
  std::vector<RankLocation> locations;  ///< by rank
  Hierarchy hierarchy;
  std::vector<Straggler> stragglers;

  Rank ranks() const { return static_cast<Rank>(locations.size()); }
};

const HostModel& host_model(const Cluster& cluster);
std::size_t link_count(const Cluster& cluster);
Link link(const Cluster& cluster, LinkId id);

/// Replaces `links` by the route between locations on two different hosts; it is always the same.
/// Throws InputError if there is none.
void route(const Cluster& cluster, RankLocation from, RankLocation to, std::vector<LinkId>& links);

}  // namespace tutti::topology
