#pragma once

#include <tutti/collective.hpp>

#include "scenarios/present/format/results.hpp"

namespace tutti::scenarios {

/// The registered algorithms of these collectives, with their costs, traits and parameters.
Results list_algorithms(const std::vector<Collective>& collectives);

}  // namespace tutti::scenarios
