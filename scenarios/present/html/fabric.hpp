#pragma once

#include <tutti/cluster.hpp>

#include "scenarios/present/format/page.hpp"

namespace tutti::scenarios {

/// The cluster with each cable coloured by its busier direction. `loads` is by LinkId, and 1 is a
/// link's goodput. A level with many nodes is folded into groups, joined by their busiest cable.
Figure fabric_figure(std::string caption, const Cluster& cluster, const std::vector<float>& loads);

}  // namespace tutti::scenarios
