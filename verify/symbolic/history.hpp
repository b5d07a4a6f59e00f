// How an element came to hold what it does.
#pragma once

#include "verify/symbolic/trace.hpp"

namespace tutti::verify {

/// For a fault with an element, returns the operations that made and moved its value, in order. Of
/// more than `limit`, the likeliest to be wrong are kept. If nothing wrote the element, returns a
/// message that was sent from that offset but received at another.
std::vector<EntryId> history_of(const Fault& fault, const Trace& trace, std::size_t limit);

}  // namespace tutti::verify
