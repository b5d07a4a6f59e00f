#include "scenarios/cli/support/interruption.hpp"

#include <csignal>

#include "algorithms/base/text.hpp"
#include "scenarios/cli/support/output.hpp"

namespace tutti::scenarios {
namespace {

volatile std::sig_atomic_t stopping_signal = 0;

void note_signal(int signal) { stopping_signal = signal; }

}  // namespace

DeferredInterruption::DeferredInterruption() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, note_signal);
}

DeferredInterruption::~DeferredInterruption() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
}

bool was_interrupted() { return stopping_signal != 0; }

void end_if_interrupted(std::size_t rows) {
  if (!was_interrupted()) return;
  warn("interrupted after " + detail::counted(rows, "row"));
  std::raise(stopping_signal);
}

}  // namespace tutti::scenarios
