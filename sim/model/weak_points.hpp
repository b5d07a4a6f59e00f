#pragma once

#include "sim/model/audit.hpp"

namespace tutti::topology {

/// The switches, and the cables between switches, whose loss would part the hosts. That a host
/// depends on its own switch and cable is not counted.
std::vector<Finding> single_points_of_failure(const Topology& topology);

}  // namespace tutti::topology
