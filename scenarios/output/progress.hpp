#pragma once

#include <chrono>
#include <string_view>

namespace tutti::scenarios {

/// On standard error: a bar that is redrawn on a terminal; elsewhere, a line now and then.
class Progress {
 public:
  /// `piece` is what the work is counted in: `simulation`.
  Progress(std::string_view title, std::string_view piece);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// `share` of the work is done, from 0 to 1. Call it as often as you like.
  void show(std::size_t finished, std::size_t pieces, double share);

 private:
  using Clock = std::chrono::steady_clock;

  std::string_view title_;
  std::string_view piece_;
  bool on_terminal_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_ = start_;
};

}  // namespace tutti::scenarios
