// The names of a cluster's cables and hosts, as users give and read them.
#pragma once

#include <string>

#include "sim/model/topology.hpp"

namespace tutti::topology {

/// `leaf0--spine1`, and `leaf0--spine1#2` for the second of parallel cables.
std::string cable_name(const Topology& topology, std::size_t cable);
/// `leaf0->spine1`. `degrade` and `fail` accept either name.
std::string link_name(const Cluster& cluster, LinkId link);

/// A host's TUTTI_LOCATION: `pod1.leaf3.node17`. Dots within names become `_`.
std::string location_name(const Cluster& cluster, HostId host);

}  // namespace tutti::topology
