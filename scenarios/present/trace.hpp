// A timeline in the Chrome trace format, which Perfetto opens.
#pragma once

#include "scenarios/studies/trace.hpp"

namespace tutti::scenarios {

/// A case is a process, and a rank has as many threads as it has operations under way at once.
std::string to_chrome_trace(const Trace& trace);

/// What the trace lacks.
std::vector<std::string> warnings_of(const Trace& trace);

}  // namespace tutti::scenarios
