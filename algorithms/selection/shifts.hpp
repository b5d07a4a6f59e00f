// Patterns in which every rank sends to every other. In a large group a sample of the p-1 shifts
// stands for all.
#pragma once

#include <algorithm>
#include <tutti/estimate.hpp>

namespace tutti::selection {

inline Rank sampled_shifts(Rank ranks) {
  constexpr Rank flows = 4096;
  return std::clamp(ranks - 1, 1, std::max(16, flows / ranks));
}

/// Calls `visit(i, distance)` for each shift of the sample.
template <class Visit>
void for_each_shift(Rank ranks, Visit visit) {
  const std::int64_t count = sampled_shifts(ranks);
  for (Rank i = 0; i < count; ++i) {
    const std::int64_t first = i * (ranks - 1L) / count;
    const std::int64_t width = ((i + 1) * (ranks - 1L) / count) - first;
    // The offset varies between strata, so that the sample does not align with hosts or rails.
    visit(i, static_cast<Rank>(1 + first + (((3L * i) + (width / 2)) % width)));
  }
}

/// A round for each shift of the sample.
inline constexpr Pattern shifts_in_turn{[](const Group& group, int, std::vector<Flow>& flows) {
  for_each_shift(group.size(), [&](int round, Rank distance) {
    for (Rank rank = 0; rank < group.size(); ++rank)
      flows.push_back({rank, (rank + distance) % group.size(), 1, round});
  });
}};

}  // namespace tutti::selection
