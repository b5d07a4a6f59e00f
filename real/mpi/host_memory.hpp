// Memory that the ranks of an MPI communicator share within each host, with room for a link between
// every two of them. MPI's own shared windows would not do: freeing one waits for the other ranks.
#pragma once

#include <optional>

#include "real/common/roster.hpp"
#include "real/common/settings.hpp"
#include "real/mpi/library.hpp"
#include "real/shm/segment.hpp"
#include "real/wire/link.hpp"

namespace tutti::mpi {

class HostMemory {
 public:
  /// All ranks call it together. On a host where any cannot map the memory, none shares it.
  HostMemory(MPI_Comm comm, const real::Roster& roster, const real::Settings& settings);

  bool is_shared_with(Rank peer) const { return place_of_[peer] >= 0; }
  bool is_shared_with_all() const { return processes_.size() == place_of_.size(); }
  /// Once for each such peer. The link must not outlive this.
  std::unique_ptr<real::Link> link_to(Rank peer) const;

 private:
  Rank rank_;
  std::vector<Rank> place_of_;    ///< by rank: among the ranks of this host, or -1
  std::vector<pid_t> processes_;  ///< by place; 0 without single copies
  std::optional<real::Segment> segment_;
};

}  // namespace tutti::mpi
