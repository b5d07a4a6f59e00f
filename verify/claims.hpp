// Checks what an algorithm states about itself against a run of it. Each check throws a Fault,
// and does nothing unless ranks and segments divide the case's vector evenly.
#pragma once

#include "verify/cases.hpp"
#include "verify/symbolic/trace.hpp"

namespace tutti::verify {

/// Checks that `cost` states the traffic. This also needs hosts and switches of one size.
void check_cost(const Choice& choice, const Group& world, const Case& what, const Trace& trace);

/// Blocks of this many elements make the rounding of shares negligible.
inline constexpr std::size_t min_pattern_block = std::size_t{1} << 14U;

/// Checks that the patterns of the estimate (tutti/estimate.hpp) state the bytes from each rank to
/// each other, and their adapters. This also needs root 0, and blocks of that length.
void check_patterns(const Choice& choice, const Group& world, const Case& what, const Trace& trace);

/// Checks that a sample of the marked loops (tutti/repetition.hpp) stands for all of them.
void check_repetition(const Choice& choice, const Group& world, const Case& what,
                      const Trace& trace);

}  // namespace tutti::verify
