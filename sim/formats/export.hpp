// A cluster in forms that tutti reads back, and that other tools read too.
#pragma once

#include <string>

#include "sim/formats/load.hpp"

namespace tutti::topology {

/// SimGrid XML lists a route for each pair of hosts.
inline constexpr std::size_t max_exported_hosts = 1024;

/// The whole description. An imported cluster becomes a `graph`, unless it has routes or blocks.
std::string to_yaml(const DescribedCluster& described);
/// Nodes and working cables. Throws InputError for a platform that has no graph.
std::string to_dot(const Cluster& cluster);
/// Hosts, working cables at their goodput, and the routes of each host's first rank.
/// Throws InputError past the limit.
std::string to_simgrid(const Cluster& cluster);

enum class Export : std::uint8_t { yaml, dot, simgrid };
/// Throws InputError.
Export parse_export(std::string_view name);
std::string exported(const DescribedCluster& described, Export format);

}  // namespace tutti::topology
