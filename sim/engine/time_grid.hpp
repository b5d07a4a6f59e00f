// Where each link has very many flows, hundreds of rates change whenever one starts or ends. On a
// grid, SimGrid shares the links anew only at ticks, a few times in the life of a flow.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace tutti::sim {

/// Decides whether to use a grid, and how fine. It counts work, never time, so runs repeat exactly.
/// `flows` is always the number of those under way that have been slowed.
class TimeGrid {
 public:
  /// A small case stays exact unless that would take many seconds: when thousands of flows meet.
  explicit TimeGrid(bool small_case = false) : small_case_(small_case) {}

  /// True once the solver has done much more work than it would have on a grid.
  bool in_use() const { return in_use_; }

  /// The seconds between two ticks, or 0 for no grid.
  double spacing(std::size_t flows) const {
    if (!in_use_ || flows <= few_flows / 2) return 0;
    // Flows that are much shorter than earlier ones add little to the time, and so to its error.
    const double scale = flows < many_flows ? recent_ : std::max(recent_, usual_.mean());
    return std::min(scale / ticks_per_flow(flows), recent_ / 2);
  }

  /// Starts another run of the same case. It keeps `in_use`, but has flows of other durations.
  void restart() { usual_ = {}; }

  void count_flow(double likely_duration, std::size_t flows) {
    excess_work_ -= min_gain * ticks_per_flow(flows);
    // A geometric mean, so that a few flows that crawl do not blur all the others.
    logarithms_.add(std::log(likely_duration), 1);
    if (2 * logarithms_.count < std::max(flows, few_flows)) return;
    recent_ = std::exp(logarithms_.mean());
    usual_.add(recent_, logarithms_.count);
    logarithms_ = {};
  }

  /// Counts a tick at which `rates` rates were computed.
  void count_solution(std::size_t rates, std::size_t flows) {
    if (flows > (small_case_ ? max_exact_flows : few_flows))
      excess_work_ += static_cast<double>(rates);
    in_use_ = in_use_ || excess_work_ > cheap_work;
  }

 private:
  struct Average {
    double sum = 0;
    std::size_t count = 0;

    void add(double value, std::size_t times) {
      sum += value * static_cast<double>(times);
      count += times;
    }
    double mean() const { return count == 0 ? 0 : sum / static_cast<double>(count); }
  };

  // The more flows there are, the more a tick costs and the better their errors cancel.
  static double ticks_per_flow(std::size_t flows) {
    return std::clamp(16 * std::sqrt(512 / static_cast<double>(flows)), 4.0, 16.0);
  }

  static constexpr double min_gain = 2;
  // Up to these, exact sharing takes about a tenth of a second.
  static constexpr std::size_t few_flows = 256;
  static constexpr double cheap_work = 2e5;
  static constexpr std::size_t max_exact_flows = 4096;
  static constexpr std::size_t many_flows = 2048;

  bool small_case_;
  bool in_use_ = false;
  double excess_work_ = 0;
  double recent_ = 0;  // the duration of the flows that started last
  Average logarithms_;
  Average usual_;
};

}  // namespace tutti::sim
