// Long loops. Real jobs and proofs run all of one; a prediction may run a sample of it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <tutti/concurrency.hpp>

namespace tutti {

/// The steps from `first` up to, but without, `last`:
///
///   for (const Rank step : Steps{channel, 1, channel.size()}) { ... }
///
/// A prediction may run only some, and weight each by the number that it stands for. So:
/// - ranks that talk to each other must give the same bounds, and match messages within a step;
/// - no step's peers or lengths may depend on an earlier step having run;
/// - the body must use `channel` itself, or copies that it makes of it.
class Steps {
 public:
  enum class Kind : std::uint8_t {
    shifts,      ///< each step has peers of its own, and waits for its messages to arrive
    overlapped,  ///< the same, but messages travel while the next steps run
    alike,       ///< all have the same peers, as in a ring, or none; fewer samples do
    concurrent,  ///< each has peers of its own and only posts its messages, to await them later
  };

  Steps(Channel& channel, Rank first, Rank last, Kind kind = Kind::shifts);
  Steps(const Steps&) = delete;
  Steps& operator=(const Steps&) = delete;
  ~Steps() { channel_->weight_ = outer_; }

  struct Iterator {
    Steps* steps;

    Rank operator*() const { return steps->step_; }
    void operator++() const { steps->advance(); }
    bool operator==(std::default_sentinel_t /*end*/) const { return steps->step_ >= steps->last_; }
  };
  Iterator begin() { return {this}; }
  static std::default_sentinel_t end() { return {}; }

 private:
  void advance() {
    if (strata_ == 0) {
      ++step_;
    } else {
      pick_next();
    }
  }
  void pick_next();
  Rank next_stratum() const;

  Channel* channel_;
  detail::Weight outer_;
  Kind kind_;
  Rank first_;
  Rank last_;
  Rank step_;
  Rank covered_ = 0;  // by the steps picked so far
  Rank picked_ = 0;
  Rank strata_ = 0;  // 0 where all steps run
};

/// How many of `count` like segments to run, in a pipeline whose ranks move in step with a segment
/// in hand. That is all of them, except that a prediction may run only the first few, and take the
/// pace of the rest from the busiest link or processor. Use `channel` for the segments.
std::size_t paced_pipeline_length(Channel& channel, std::size_t count);

/// As in_window, for the like segments of a pipeline. A prediction may run only the first few and
/// extrapolate, so the pipeline must be steady after `width` segments, and repeat with that period.
template <class Step>
Task in_pipeline(Channel channel, std::size_t count, unsigned width, Step step) {
  const std::size_t length = detail::pipeline_length(channel, count, width);
  return in_window(channel, length, width, step);
}

}  // namespace tutti
