// What a timetable asks of the network. It holds for every size of vector.
#pragma once

#include <algorithm>
#include <array>
#include <tutti/estimate.hpp>
#include <vector>

namespace tutti::forest {

class Timetable;

/// Loads are in seconds for each byte of the vector.
struct Load {
  double bottleneck() const { return std::ranges::max(busiest); }

  std::array<double, Estimate::levels> busiest{};  ///< the busiest resource of each level
  /// For 1, 2, 4, ... segments: the load of each step's busiest resource, summed over the steps.
  /// The last entry is for more segments than the timetable is deep.
  std::vector<double> in_steps;
  /// Streams of unequal length on one link get equal rates. Where a route has two such links, a
  /// stream that is held up on one leaves the other idle. This is the most that the less loaded of
  /// two such links carries.
  double contended = 0;
  std::size_t streams = 0;    ///< of the rank that has the most
  std::size_t crossings = 0;  ///< of the rank that has the most
  Seconds latency;            ///< of an arc, on average
  bool through_memory = true;
};

Load load_of(const Timetable& timetable, Collective collective);

}  // namespace tutti::forest
