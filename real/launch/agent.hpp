// One agent on each host, the launcher's own too, starts the ranks there and watches them. It
// outlives a launcher that is killed, just long enough to end all that it started.
#pragma once

#include <string>
#include <vector>

namespace tutti::launch {

/// Follows the orders on standard input until that ends. If descriptor 3 is open and
/// TUTTI_AGENT_INPUT is set, it is rank 0's standard input.
void serve_as_agent(const std::vector<std::string>& command);

}  // namespace tutti::launch
