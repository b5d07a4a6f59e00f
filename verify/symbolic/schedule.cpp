#include "verify/symbolic/schedule.hpp"

#include <cmath>

#include "verify/symbolic/fault.hpp"

namespace tutti::verify {

TimingSchedule TimingSchedule::first(bool buffered) {
  TimingSchedule schedule;
  schedule.buffered_quarters_ = buffered ? all_quarters : 0;
  return schedule;
}

TimingSchedule TimingSchedule::random(std::uint64_t seed) {
  TimingSchedule schedule;
  schedule.is_random_ = true;
  schedule.random_.seed(seed);
  schedule.buffered_quarters_ = static_cast<unsigned>(schedule.random_() % (all_quarters + 1));
  return schedule;
}

std::size_t TimingSchedule::decide(std::size_t options) {
  if (is_random_) return random_() % options;
  if (made_ == decisions_.size()) decisions_.push_back({0, options});
  if (decisions_[made_].options != options && !has_read_clock()) {
    throw Fault{"misuse", "the algorithm behaves differently when the same schedule is run again"};
  }
  return decisions_[made_++].taken % options;
}

bool TimingSchedule::buffers_next_send() { return random_() % all_quarters < buffered_quarters_; }

double TimingSchedule::read_clock() {
  constexpr double nanosecond = 1e-9;
  constexpr unsigned doublings_to_seconds = 32;
  return clock_ += std::ldexp(nanosecond, static_cast<int>(random_() % doublings_to_seconds));
}

bool TimingSchedule::advance() {
  made_ = 0;
  while (!decisions_.empty() && ++decisions_.back().taken == decisions_.back().options) {
    decisions_.pop_back();
  }
  return !decisions_.empty();
}

Coverage explore(const Effort& effort, const std::function<void(TimingSchedule&)>& run) {
  Coverage coverage;
  for (const bool buffered : {false, true}) {
    TimingSchedule schedule = TimingSchedule::first(buffered);
    bool more = true;
    while (more && coverage.exhaustive) {
      run(schedule);
      more = schedule.advance();
      ++coverage.schedules;
      if (schedule.has_read_clock() || coverage.schedules > effort.max_enumerated) {
        coverage.exhaustive = false;
      }
    }
  }
  std::mt19937_64 seeds{effort.seed};
  for (std::size_t i = 0; i < effort.samples; ++i, ++coverage.schedules) {
    TimingSchedule schedule = TimingSchedule::random(seeds());
    run(schedule);
  }
  return coverage;
}

}  // namespace tutti::verify
