// The model that `auto` chooses by in a real job. Every rank makes it from the same facts.
#pragma once

#include <memory>
#include <tutti/group.hpp>

#include "algorithms/selection/level_network.hpp"
#include "real/common/roster.hpp"
#include "real/common/settings.hpp"

namespace tutti::real {

/// Fills in the cluster of `settings` from TUTTI_CLUSTER. Throws InputError.
void read_cluster(Settings& settings);

/// What a message costs within a machine, and between machines.
struct Media {
  selection::Medium local;
  selection::Medium remote;
  Bandwidth usual_adapter;  ///< where no rank knows its own
  std::string name;
};

/// The whole job, on its cluster if it has one. Throws InputError if it does not fit there, and
/// CommunicationError if the ranks have different clusters.
std::shared_ptr<const Group> group_of(const Settings& settings, const std::vector<PeerInfo>& peers,
                                      Rank rank, const Media& media);

}  // namespace tutti::real
