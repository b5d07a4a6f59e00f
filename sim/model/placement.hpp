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

/// Two of a job's hosts cannot reach each other.
class Disconnected : public InputError {
 public:
  explicit Disconnected(const std::string& cause) : InputError(cause), cause_(cause) {}

  /// The message, without the places that callers have put before it.
  const char* cause() const { return cause_.what(); }

 private:
  InputError cause_;  // unlike a string, it is copied without throwing
};

/// Rank r goes on `hosts[r]`. Throws Disconnected, or InputError for a bad straggler.
Placement place_on_hosts(const Cluster& cluster, const Job& job, const std::vector<HostId>& hosts);

}  // namespace tutti::topology
