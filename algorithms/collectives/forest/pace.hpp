// How long a timetable takes, and into how many segments it should cut a vector.
#pragma once

#include "algorithms/collectives/forest/timetable.hpp"
#include "algorithms/selection/network.hpp"

namespace tutti::forest {

Estimate time_of(const Timetable& timetable, const selection::Network& network, double bytes,
                 std::size_t segments);

/// A power of two: the fewest segments that take about the least time.
std::size_t best_segments(const Timetable& timetable, const selection::Network& network,
                          double bytes);

}  // namespace tutti::forest
