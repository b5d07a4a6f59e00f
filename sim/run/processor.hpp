#pragma once

#include <algorithm>
#include <tutti/units.hpp>

namespace tutti::sim {

/// A rank's processor. It does one piece of work at a time, in the order of their arrival.
class Processor {
 public:
  /// Queues `work`, and returns how long from `now` it will be done. Work of zero length still
  /// waits for the overhead of the call that it belongs to.
  Seconds occupy(Seconds now, Seconds work) {
    if (work.value == 0) return std::max(call_started_ - now, Seconds{});
    const Seconds delay = std::max(busy_until_ - now, Seconds{}) + work;
    busy_until_ = now + delay;
    total_work_ += work;
    return delay;
  }

  void start_call(Seconds now, Seconds overhead) {
    if (overhead.value > 0) call_started_ = now + occupy(now, overhead);
  }

  Seconds total_work() const { return total_work_; }

 private:
  Seconds busy_until_;
  Seconds call_started_;
  Seconds total_work_;
};

}  // namespace tutti::sim
