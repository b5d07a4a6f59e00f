// Tells the parent process how far a case is. Unlike the policy, it goes by the clock.
#pragma once

#include <algorithm>
#include <chrono>

#include "algorithms/base/workers.hpp"

namespace tutti::sim {

/// It reports the time so far as a share of the likely whole. That share falls when a case finds
/// more work than it expected; BatchPace keeps the share that users see from falling.
class CaseProgress {
 public:
  explicit CaseProgress(bool reports) : reports_(reports) {}

  /// Another run, `growth` times as long, is expected after this one if the case then stays within
  /// `budget` in all.
  void start_run(double growth, Seconds budget) {
    growth_ = growth;
    budget_ = budget;
    run_start_ = phase_start_ = elapsed();
  }
  void start_simulation() { phase_start_ = elapsed(); }

  /// The simulation is assumed to take as long as the search for symmetry before it.
  void report_search(double done) const { report(done / 2); }
  void report_simulation(double done) const { report(std::min(done, 1.0)); }

 private:
  using Clock = std::chrono::steady_clock;

  Seconds elapsed() const { return {std::chrono::duration<double>(Clock::now() - start_).count()}; }

  void report(double done) const {
    if (!reports_ || done <= 0) return;
    const Seconds now = elapsed();
    const Seconds end_of_run = phase_start_ + ((1 / done) * (now - phase_start_));
    const Seconds end_of_next = end_of_run + (growth_ * (end_of_run - run_start_));
    detail::report_progress(now / (end_of_next <= budget_ ? end_of_next : end_of_run));
  }

  bool reports_;
  Clock::time_point start_ = Clock::now();
  double growth_ = 0;
  Seconds budget_;
  Seconds run_start_;
  Seconds phase_start_;
};

}  // namespace tutti::sim
