// Cuts a vector into segments, so that the stages of an algorithm overlap.
#pragma once

#include <cmath>
#include <tutti/algorithm.hpp>

namespace tutti::parts {

inline Parameter segment_parameter(std::string default_value = "auto") {
  return {.name = "segment",
          .kind = Parameter::Kind::bytes,
          .default_value = std::move(default_value),
          .help = "the most of the vector that one segment holds"};
}

/// How many segments of at most `segment` bytes, but of whole elements, hold `count` elements. An
/// empty vector has one.
inline std::size_t segments_of(std::size_t count, Bytes element_size, std::size_t segment) {
  const std::size_t length = std::max<std::size_t>(1, segment / element_size.value);
  return count == 0 ? 1 : ((count - 1) / length) + 1;
}

/// The number of segments that the `segment` parameter asks for. With `auto`, it is the best for a
/// pipeline of `depth` stages: k segments take (depth - 1 + k)(α + nβ/k), which is least at k =
/// √((depth - 1) nβ/α).
inline std::size_t pipeline_segments(const Choice& choice, std::size_t count, Bytes element_size,
                                     int depth) {
  constexpr double bytes_per_latency = 32 * 1024;  // α/β of a typical fast network
  std::size_t segment = choice.number("segment");
  if (segment != 0) return segments_of(count, element_size, segment);
  const auto size = static_cast<double>(count * element_size.value);
  const double best = std::sqrt(std::max(depth - 1, 0) * size / bytes_per_latency);
  return std::max<std::size_t>(1, std::min(count, static_cast<std::size_t>(best)));
}

/// Runs `step(lane, segment)` on each of `segments` parts of `data`, up to `width` at a time.
template <class Step>
Task in_segments(Channel channel, Slice data, std::size_t segments, unsigned width, Step step) {
  if (segments == 1) return step(channel, data);
  return in_pipeline(
      channel, segments, std::min(width, channel.lanes()),
      [=](Channel lane, std::size_t i) { return step(lane, data.part(i, segments)); });
}

}  // namespace tutti::parts
