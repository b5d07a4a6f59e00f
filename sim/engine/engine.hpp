// The simulated clock, and the loop that runs events in the order of their times.
#pragma once

#include <tutti/units.hpp>

#include "sim/engine/timers.hpp"

namespace tutti::sim {

class Engine {
 public:
  /// Times that differ by less count as equal.
  static constexpr Seconds precision{1e-12};

  Seconds now() const { return {timers_.now()}; }
  void at(Seconds time, Event& event) { timers_.add(time.value, event); }
  void after(Seconds delay, Event& event) { at(now() + delay, event); }

  /// Runs until nothing is left to happen.
  void run() { timers_.run(); }

 private:
  Timers timers_;
};

}  // namespace tutti::sim
