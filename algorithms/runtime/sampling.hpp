// How much of each marked loop (tutti/repetition.hpp) one simulation runs.
#pragma once

#include <cstddef>

namespace tutti::detail {

/// All ranks of a call share one.
struct Sampling {
  // Set by the simulator.
  std::size_t strata = 0;   ///< about how many steps of a Steps::Kind::alike loop to run
  std::size_t periods = 0;  ///< how many periods of a pipeline to run; 0 runs all
  /// The most segments that one segment may represent, in a pipeline inside another.
  std::size_t max_segment_weight = 1;

  // Set by the loops.
  bool skipped_shifts = false;
  bool skipped_concurrent_steps = false;
  double max_like_weight = 1;  ///< the largest weight of a step in an `alike` loop
  double segment_weight = 1;   ///< the largest weight of a segment
  /// Only pipelines of one length are shortened, so that one extrapolation serves them all.
  std::size_t pipeline_count = 0;
  std::size_t pipeline_period = 0;
  bool paced = false;  ///< see paced_pipeline_length

  bool skipped_steps() const { return skipped_shifts || max_like_weight > 1 || segment_weight > 1; }
  std::size_t pipeline_length() const {
    const std::size_t length = (pipeline_count % pipeline_period) + (periods * pipeline_period);
    return length < pipeline_count ? length : pipeline_count;
  }
  double segments_per_sample() const {
    return static_cast<double>(pipeline_count) / static_cast<double>(pipeline_length());
  }

  bool skipped_segments() const { return pipeline_count > 0 && pipeline_length() < pipeline_count; }
};

}  // namespace tutti::detail
