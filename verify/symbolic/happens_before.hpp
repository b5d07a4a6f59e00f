// The order of a trace's events that holds under any buffering: program order, forks, joins,
// events, and from the post of each send to the await of its receive.
#pragma once

#include <optional>
#include <span>

#include "verify/symbolic/trace.hpp"

namespace tutti::verify {

struct Overtaking {
  Rank leaves = 0;
  Rank enters = 0;
};

/// A rank that can end before another one starts, if there is one.
std::optional<Overtaking> find_overtaking(const Trace& trace);

/// For Graphviz, with a box for each rank and the `marked` operations in red.
std::string to_dot(const Trace& trace, std::span<const EntryId> marked);

}  // namespace tutti::verify
