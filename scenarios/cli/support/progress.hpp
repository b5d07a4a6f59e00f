#pragma once

#include <chrono>
#include <deque>
#include <tutti/study.hpp>

namespace tutti::scenarios {

/// On standard error: a bar that is redrawn on a terminal; elsewhere, a line now and then.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  /// May be called at any rate. The bar is erased once all work is finished.
  void show(const StudyProgress& progress);
  void clear();

  /// For StudyOptions::on_progress.
  auto callback() {
    return [this](const StudyProgress& progress) { show(progress); };
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct Moment {
    double elapsed = 0;
    double share = 0;
  };

  std::string time_left() const;

  std::deque<Moment> recent_{{}};  // the oldest first
  bool on_terminal_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_due_;
};

/// Whether a ProgressBar has been told of a simulation whose worker died.
bool any_simulation_failed();

}  // namespace tutti::scenarios
