#pragma once

#include <tutti/units.hpp>

namespace tutti {

/// What the chain of events that ended last spent its time on. The parts add up to that time.
struct CriticalPath {
  Seconds latency;    ///< links, handshakes and per-message overhead
  Seconds bandwidth;  ///< bytes on links and through memory
  Seconds reduction;  ///< combining and local copies
  Seconds straggling;
};

}  // namespace tutti
