// What `tutti profile` says.
#pragma once

#include <tutti/replay.hpp>

#include "scenarios/present/format/results.hpp"

namespace tutti::scenarios {

/// With a page that has no figures yet.
Results results_of(const Profile& profile);

/// All ranks of a small job. Of a large one, those that differ most, in ascending order.
std::vector<Rank> ranks_to_show(const Profile& profile);

}  // namespace tutti::scenarios
