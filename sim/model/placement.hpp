// Lays a job's ranks on hosts.
#pragma once

#include <tutti/error.hpp>

#include "sim/model/topology.hpp"

namespace tutti::topology {

enum class PlacementPolicy : std::uint8_t { block, cyclic, scattered, random, compact };

/// Throws InputError past the limit.
void check_ranks(std::size_t ranks);

/// The host of each rank, among the `allowed`. Throws InputError if the job does not fit.
std::vector<HostId> hosts_by_policy(const Topology& topology, const Job& job,
                                    PlacementPolicy policy, std::vector<HostId> allowed);

/// If the error says that a job's hosts cannot reach each other, its text without the place.
/// Otherwise it is empty. The type of an error does not survive the adding of its place.
std::string disconnection_in(const InputError& error);

/// Rank r goes on `hosts[r]`. Throws InputError if two of the hosts cannot reach each other.
Placement place_on_hosts(const Cluster& cluster, const Job& job, const std::vector<HostId>& hosts);

}  // namespace tutti::topology
