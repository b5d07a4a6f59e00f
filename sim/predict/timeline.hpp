// Keeps a timeline of any length within a limit.
#pragma once

#include <cmath>
#include <tutti/prediction.hpp>

namespace tutti::sim {

/// As many spans as a picture can show.
inline constexpr std::size_t max_drawn_spans = 20'000;

/// Past the limit, times are rounded to a grid, and spans that then have no length are dropped.
/// Each step so keeps about its share of the time.
class SpanLimit {
 public:
  explicit SpanLimit(std::size_t limit) : limit_(limit) {}

  void add(std::vector<StepSpan>& timeline, StepSpan span) {
    if (!round(span)) return;
    timeline.push_back(span);
    while (timeline.size() > limit_) {
      // Powers of two round exactly. This one is about a nanosecond.
      grid_ = grid_ > 0 ? 2 * grid_ : 0x1p-30;
      std::size_t kept = 0;
      for (StepSpan each : timeline) {
        if (round(each)) timeline[kept++] = each;
      }
      timeline.resize(kept);
    }
  }

  bool has_rounded() const { return grid_ > 0; }

 private:
  // Rounding down again on a coarser grid is the same as rounding down on that grid at once.
  bool round(StepSpan& span) const {
    if (grid_ == 0) return true;
    for (Seconds* time : {&span.start, &span.end})
      time->value = std::floor(time->value / grid_) * grid_;
    return span.end > span.start;
  }

  std::size_t limit_;
  double grid_ = 0;
};

}  // namespace tutti::sim
