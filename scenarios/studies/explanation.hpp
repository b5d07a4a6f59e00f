// From the record of a simulation to a Prediction. The record is large, so a worker condenses it.
#pragma once

#include <tutti/predict.hpp>

#include "sim/run/result.hpp"

namespace tutti::scenarios {

Bottleneck bottleneck_of(const Cluster& cluster, sim::BusyLink busiest);

std::string condense(const Cluster& cluster, const sim::Result& result, bool with_link_loads);

/// All of a Prediction but its bandwidths, from what `condense` gave.
Prediction expand(const Cluster& cluster, std::string_view condensed);

}  // namespace tutti::scenarios
