// Which adapters a message leaves and arrives by.
#pragma once

#include <limits>
#include <vector>

#include "sim/model/topology.hpp"

namespace tutti::topology {

inline constexpr LinkId no_link = std::numeric_limits<LinkId>::max();

/// Where a message joins or leaves the fabric.
struct Terminal {
  HostId host = 0;
  LinkId adapter = no_link;  ///< from the host to `node`; none for a host that forwards
  NodeId node = 0;
  std::uint32_t rail = 0;  ///< which of the host's adapters it is, counting failed ones
  bool diverted = false;   ///< the one that was asked for does not reach the other end
};

struct Terminals {
  Terminal start;
  Terminal end;
};

/// A host's adapters, with failed ones; a host that forwards counts as having one.
std::uint32_t rails_of(const Topology& topology, HostId host);

/// The adapters that the two slots name, modulo each host's number of them. Another stands in for
/// one that has failed, and rails need not meet. Throws InputError if no two adapters of these
/// hosts are connected.
Terminals terminals(const Topology& topology, RankLocation from, RankLocation to);

/// The parts of the fabric (Topology::parts) that a host is attached to, in ascending order.
std::vector<NodeId> parts_of(const Topology& topology, HostId host);

}  // namespace tutti::topology
