// A placed job as the Selector sees it: the simulator's own routes, links and hosts.
#pragma once

#include "algorithms/selection/network.hpp"
#include "sim/model/network.hpp"

namespace tutti::topology {

std::shared_ptr<const selection::Network> network_of(const Cluster& cluster,
                                                     std::vector<RankLocation> locations);

}  // namespace tutti::topology
