// Marks long loops. Real jobs and proofs run the whole loop, but a prediction may run only a
// sample.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <tutti/concurrency.hpp>

namespace tutti {

/// The steps [first, last) of a loop:
///
///   for (const Rank step : Steps{channel, 1, channel.size()}) { ... }
///
/// A prediction may run only some, and weight each by the number of steps that it represents. So:
/// - ranks that communicate must give the same bounds, and match messages within a step;
/// - no step's peers or lengths may depend on an earlier step having run;
/// - the body must use `channel` itself, or copies that it makes of it.
class Steps {
 public:
  enum class Kind : std::uint8_t {
    shifts,      ///< each step has different peers, and waits for its messages to arrive
    overlapped,  ///< the same, but messages travel while the next steps run
    alike,       ///< all steps have the same peers, as in a ring, or none; needs fewer samples
    concurrent,  ///< each has different peers and only posts its messages, to await them later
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

/// Returns how many of `count` identical segments to run, for a pipeline whose ranks advance in
/// lockstep. That is `count`, except that a prediction may run only the first few, and take the
/// rate of the rest from the busiest link or processor. Post the segments through `channel`.
std::size_t paced_pipeline_length(Channel& channel, std::size_t count);

/// Like in_window, for the identical segments of a pipeline. A prediction may run only the first
/// few and extrapolate, so the pipeline must be steady after `width` segments, and repeat with that
/// period.
template <class Step>
Task in_pipeline(Channel channel, std::size_t count, unsigned width, Step step) {
  const std::size_t length = detail::pipeline_length(channel, count, width);
  return in_window(channel, length, width, step);
}

}  // namespace tutti
