// Measures what docs/simulation.md charges for: messages, reductions and copies.
#pragma once

#include <optional>
#include <tutti/basic_communicator.hpp>
#include <tutti/channel.hpp>
#include <tutti/communicator.hpp>

#include "scenarios/measure/calibration/line.hpp"

namespace tutti::scenarios {

inline constexpr std::size_t burst_messages = 33;

/// `messages` go from `first` to `second`, and one comes back; `trips` times.
Task round_trips(Channel channel, Slice data, Rank first, Rank second, std::size_t messages,
                 std::size_t trips);
/// In each step, the ranks of `ring` send half of `data` to the next.
Task pass_round(Channel channel, Slice data, const std::vector<Rank>* ring, std::size_t steps);

/// A collective of float32, timed alone.
struct CallSample {
  Collective collective = Collective::allreduce;
  std::string algorithm;
  std::uint64_t bytes = 0;
  double seconds = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(collective, algorithm, bytes, seconds);
  }
};

/// Messages between two ranks, while all others are idle.
struct PathProbe {
  Rank from = 0;
  Rank to = 0;
  TimeLine one_way;  ///< half of a round trip
  Seconds overhead;  ///< what one more small message adds to a burst
  Seconds burst;     ///< a round trip of `burst_messages` of the smallest size
  std::vector<CallSample> calls;
};

struct Probes {
  std::vector<std::string> hosts;  ///< by rank
  int host_count = 0;
  std::optional<PathProbe> between_hosts;  ///< the nearest two
  std::optional<PathProbe> within_host;
  /// All ranks of that host send to the next at once. Sizes are summed over them.
  std::optional<TimeLine> whole_host;
  Rank whole_host_ranks = 0;
  TimeLine reduction;  ///< a float32 sum on rank 0
  TimeLine copy;
};

/// All ranks call it together, and all get the same. A probe leaves out the larger sizes once one
/// takes more than 0.15 s. Throws InputError for a job of one rank.
Probes probe(const Communicator& world, const std::vector<Bytes>& sizes);

}  // namespace tutti::scenarios
