// MPI has no blocking wait that spares the core, so a waiting rank spins, then yields, then sleeps.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <thread>

namespace tutti::mpi {

class Backoff {
 public:
  /// Where ranks outnumber cores, spinning only keeps the awaited rank from running.
  explicit Backoff(bool crowded) : crowded_(crowded) {}

  void reset() { polls_ = 0; }
  bool is_crowded() const { return crowded_; }

  /// Follows a poll that found nothing. True once for each second without news. A thread
  /// `in_background` sleeps early, to leave the core to the program.
  bool pause(bool in_background = false) {
    using namespace std::chrono_literals;
    if (++polls_ < polls_before_clock) return false;
    const auto now = std::chrono::steady_clock::now();
    if (polls_ == polls_before_clock) start_ = last_alarm_ = now;
    const auto waited = now - start_;
    if (waited < (in_background ? 50us : 10ms)) {
      if (crowded_ || waited > 1ms) std::this_thread::yield();
      return false;
    }
    std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 200, 1ms));
    if (now - last_alarm_ < 1s) return false;
    last_alarm_ = now;
    return true;
  }

 private:
  static constexpr std::uint64_t polls_before_clock = 32;

  bool crowded_;
  std::uint64_t polls_ = 0;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point last_alarm_;
};

}  // namespace tutti::mpi
