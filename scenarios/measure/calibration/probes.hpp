// Measures what docs/simulation.md charges for: messages, reductions and copies.
#pragma once

#include <optional>
#include <tutti/basic_communicator.hpp>

#include "scenarios/measure/calibration/fit.hpp"

namespace tutti::scenarios {

/// Messages between two ranks, while all others are idle.
struct PathProbe {
  Rank from = 0;
  Rank to = 0;
  Fit one_way;       ///< half of a round trip
  Seconds overhead;  ///< what one more small message adds to a burst
};

struct Probes {
  std::vector<std::string> hosts;  ///< by rank
  int host_count = 0;
  std::optional<PathProbe> between_hosts;  ///< the nearest two
  std::optional<PathProbe> within_host;
  /// All ranks of that host send to the next at once. Sizes are summed over them.
  std::optional<Fit> whole_host;
  Fit reduction;  ///< a float32 sum on rank 0
  Fit copy;
};

/// All ranks call it together, and all get the same. A probe leaves out the larger sizes once one
/// takes more than 0.15 s. Throws InputError for a job of one rank.
Probes probe(const BasicCommunicator& world, const std::vector<Bytes>& sizes);

}  // namespace tutti::scenarios
