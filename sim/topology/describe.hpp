// A cluster in words. What was assumed is in `cluster.topology().assumed`.
#pragma once

#include <string>
#include <vector>

#include "sim/topology/topology.hpp"

namespace tutti::topology {

/// `leaf-spine: 32 hosts, 8 switches, 48 cables of 100 Gb/s (12.5 GB/s) and 1 µs, dmodk routing`
std::string summary(const Cluster& cluster);

struct Fact {
  std::string label;
  std::string text;
};
/// All that was understood, a line each: counts, cables by level, hierarchy, host model, parts.
std::vector<Fact> describe(const Cluster& cluster);

struct CableSort {
  std::string level;
  Bandwidth bandwidth;
  Seconds latency;
  std::size_t count = 0;
};
/// The working cables, from the lowest level up and the fastest first.
std::vector<CableSort> cable_sorts(const Topology& topology);

/// The sets of hosts that reach each other, largest first. A host is in several if its adapters
/// are.
std::vector<std::vector<HostId>> connected_parts(const Topology& topology);

/// `leaf0--spine1`, and `leaf0--spine1#2` for the second of parallel cables.
std::string cable_name(const Topology& topology, std::size_t cable);
/// `leaf0->spine1`. `degrade` and `fail` accept either name.
std::string link_name(const Cluster& cluster, LinkId link);

/// A host's TUTTI_LOCATION: `pod1.leaf3.node17`. Dots within names become `_`.
std::string location(const Cluster& cluster, HostId host);

}  // namespace tutti::topology
