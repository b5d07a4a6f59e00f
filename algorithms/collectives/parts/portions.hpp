// How a multi-channel algorithm shares a vector among its channels.
#pragma once

#include <tutti/parts/ring.hpp>

namespace tutti::parts {

Parameter shares_parameter();
inline bool shares_by_rate(const Choice& choice) { return choice.word("shares") == "rate"; }

/// Appends the flows of channel `index` of `count`. Their shares are of that channel's own bytes.
using ListChannel = void (*)(const Group& group, int index, int count, std::vector<Flow>& flows);

/// By rate, a channel's portion follows the rate that it gets beside the others, so that all end
/// together. Otherwise, and on an even network, all portions are equal.
Portion portion_of(const Group& group, ListChannel list, int index, int count, bool by_rate = true);

}  // namespace tutti::parts
