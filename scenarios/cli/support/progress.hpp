#pragma once

#include <chrono>
#include <string_view>
#include <tutti/study.hpp>

namespace tutti::scenarios {

/// On standard error: a bar that is redrawn on a terminal; elsewhere, a line now and then.
class ProgressBar {
 public:
  /// `piece` is what the work is counted in: `simulation`.
  explicit ProgressBar(std::string_view piece = "simulation");
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  /// Call it as often as you like. The bar goes once all is finished.
  void show(const StudyProgress& progress);
  void clear();

  /// For StudyOptions::on_progress.
  auto callback() {
    return [this](const StudyProgress& progress) { show(progress); };
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::string_view piece_;
  bool on_terminal_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_ = start_;
};

}  // namespace tutti::scenarios
