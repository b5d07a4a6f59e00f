// What algorithms can use of a cluster's graph, beyond its hierarchy.
#pragma once

#include "algorithms/selection/network.hpp"
#include "sim/model/topology.hpp"

namespace tutti::topology {

/// Whether a cable has failed, or the cables of one level differ in rate.
bool has_uneven_cables(const Topology& topology);
/// Whether cables are uneven, or the nodes of one height differ in their number of uplinks.
bool is_uneven(const Topology& topology);

/// Whether cables join hosts to hosts, or leaves to leaves.
bool is_direct(const Topology& topology);

/// How these hosts are cabled, with their places in the list for names. Two sites are neighbours
/// also by way of hosts and leaves that are outside the list.
selection::Network::Wiring wiring_of(const Topology& topology, std::span<const HostId> hosts);

struct TorusLayout {
  std::vector<int> sides;    ///< empty if the cluster is no torus
  std::vector<int> routers;  ///< by host; the first dimension counts fastest
};

/// Recognises a torus of hosts, or of switches with one host each, however its nodes are numbered.
/// Failed cables count. A side of four is found as two sides of two, which is the same graph.
TorusLayout find_torus(const Topology& topology);

}  // namespace tutti::topology
