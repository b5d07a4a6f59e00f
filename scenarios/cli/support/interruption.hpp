// Ctrl-C and SIGTERM, for the commands that print what they have finished before they end.
#pragma once

#include <cstddef>

namespace tutti::scenarios {

/// While this object exists, these signals do not end the process, but make `was_interrupted` true.
class DeferredInterruption {
 public:
  DeferredInterruption();
  DeferredInterruption(const DeferredInterruption&) = delete;
  DeferredInterruption& operator=(const DeferredInterruption&) = delete;
  ~DeferredInterruption();
};

bool was_interrupted();

/// After such a signal: says how many rows were printed, and ends the process by that signal, so
/// that a script that called the command stops too.
void end_if_interrupted(std::size_t rows);

}  // namespace tutti::scenarios
