// Tells an algorithm that never ends from a case that is only too large to prove.
#pragma once

#include "verify/cases.hpp"
#include "verify/symbolic/trace.hpp"

namespace tutti::verify {

/// For a run that reached the limit on operations. Throws a Fault if a rank does far more work than
/// any collective needs for this many ranks and elements.
void check_for_runaway(const Choice& choice, const Group& world, const Case& what,
                       const Trace& trace);

}  // namespace tutti::verify
