// A GPU's link to its switch can be slower than the detour that its failure would leave. A message
// asks for that detour by an adapter number that no host has. As with every adapter number, only
// its predicted time changes.
#pragma once

#include <tutti/channel.hpp>

namespace tutti::selection {

inline constexpr int first_bypassing_adapter = Channel::max_adapters / 2;

/// The number for Channel::via and for a Flow that means `adapter`, round all such links. An
/// `adapter` of -1 is the rank's own. The lower bound assumes that either all messages of a call
/// ask for this, or none.
constexpr int bypassing(int adapter) { return first_bypassing_adapter + 1 + adapter; }

}  // namespace tutti::selection
