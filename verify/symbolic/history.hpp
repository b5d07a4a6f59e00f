// How an element came to hold what it does.
#pragma once

#include "verify/symbolic/trace.hpp"

namespace tutti::verify {

/// For a fault with an element: the operations that made and moved its value, in order. Of more
/// than `limit`, those are kept that are the likeliest to be wrong. If none wrote it, these are the
/// messages that had that place at their sender, and went to another.
std::vector<EntryId> history_of(const Fault& fault, const Trace& trace, std::size_t limit);

}  // namespace tutti::verify
