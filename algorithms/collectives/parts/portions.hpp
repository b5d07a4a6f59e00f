// How a multi-channel algorithm shares a vector among its channels.
#pragma once

#include <tutti/parts/ring.hpp>

namespace tutti::parts {

Parameter shares_parameter();
inline bool shares_by_rate(const Choice& choice) { return choice.word("shares") == "rate"; }

/// Appends the flows of channel `index` of `count`. Their shares are of that channel's own bytes.
using ListChannel = void (*)(const Group& group, int index, int count, std::vector<Flow>& flows);

/// How the rate of a channel is found.
enum class Rating : std::uint8_t {
  none,      ///< all channels count as equally fast
  together,  ///< all its flows run at once: its max-min fair rate beside the other channels
  in_rounds  ///< its flows run round after round, each at the pace of its slowest link
};

inline Rating rating_for(const Choice& choice, Rating by_rate = Rating::together) {
  return shares_by_rate(choice) ? by_rate : Rating::none;
}

/// A channel's portion follows its rate, so that all end together. On an even network all portions
/// are equal.
Portion portion_of(const Group& group, ListChannel list, int index, int count,
                   Rating rating = Rating::together);

}  // namespace tutti::parts
