// Effective bisection bandwidth: in each round, ranks pair up at random and all pairs send at once.
// Source: Hoefler, Schneider and Lumsdaine, "Multistage switches are not crossbars", Cluster 2008,
// and Netgauge's ebb pattern.
#pragma once

#include <cstdint>
#include <tutti/channel.hpp>
#include <tutti/traffic_pattern.hpp>
#include <vector>

namespace tutti::bisection {

struct Flow {
  Rank from = 0;
  Rank to = 0;
};

/// The flows of one round, the same on every platform. No rank sends or receives two, and with an
/// odd count one rank of a pairing idles. Throws InputError if the pattern gives no flow.
std::vector<Flow> flows_of(TrafficPattern pattern, Rank ranks, std::uint64_t seed,
                           std::size_t round);

/// A rank's partners in a round; -1 for none.
struct Partners {
  Rank to = -1;
  Rank from = -1;
};
std::vector<Partners> partners_of(const std::vector<Flow>& flows, Rank ranks);

/// One rank's round, which all ranks start together: it sends the first half of `data` `reps` times
/// and receives as often into the second half. `incoming` gets the time that this took.
Task time_round(Channel channel, Slice data, Partners partners, std::size_t reps,
                Seconds* incoming);

}  // namespace tutti::bisection
