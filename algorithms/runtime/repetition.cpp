#include <algorithm>
#include <cmath>
#include <numbers>
#include <tutti/repetition.hpp>

#include "algorithms/runtime/endpoint.hpp"
#include "algorithms/runtime/sampling.hpp"

namespace tutti {
namespace {

// Shortening a pipeline inside another would move the outer one's bottleneck. So its segments are
// weighted, like steps, and still load every link and processor in full. Returns how many run.
std::size_t weigh_segments(detail::Weight& weight, detail::Sampling& sampling, std::size_t count,
                           std::size_t period) {
  constexpr std::size_t min_count = 128;
  if (count < min_count || period == 0) return count;
  // All have one weight, which must divide the count to within 1%.
  for (std::size_t each = std::min({count / period, sampling.max_segment_weight,
                                    std::size_t{detail::Weight::max_steps / weight.steps()}});
       each > 1; --each) {
    const std::size_t length = (count + (each / 2)) / each;
    if (100 * (std::max(count, length * each) - std::min(count, length * each)) > count) continue;
    weight.step_count *= static_cast<unsigned>(each);
    sampling.segment_weight = std::max(sampling.segment_weight, static_cast<double>(each));
    return length;
  }
  return count;
}

}  // namespace

Steps::Steps(Channel& channel, Rank first, Rank last, Kind kind)
    : channel_(&channel),
      outer_(channel.weight_),
      kind_(kind),
      first_(first),
      last_(last),
      step_(first) {
  detail::Sampling* sampling = channel.call_->sampling;
  if (sampling == nullptr || last <= first) return;
  // Steps with changing peers need more samples than identical steps.
  constexpr std::size_t more_for_shifts = 4;
  const auto count = static_cast<std::size_t>(last - first);
  const std::size_t max_length = detail::Weight::max_steps / outer_.steps();
  const std::size_t strata =
      std::max(sampling->strata * (kind == Kind::alike ? 1 : more_for_shifts),
               (count + max_length - 1) / max_length);
  if (count < 2 * strata) return;
  strata_ = static_cast<Rank>(strata);
  if (kind == Kind::alike) {
    sampling->max_like_weight = std::max(sampling->max_like_weight,
                                         static_cast<double>(count) / static_cast<double>(strata));
  } else {
    sampling->skipped_shifts = true;
  }
  if (kind == Kind::overlapped || kind == Kind::concurrent) channel.weight_.overlapped = true;
  if (kind == Kind::concurrent)
    channel.weight_.concurrent = sampling->skipped_concurrent_steps = true;
  pick_next();
}

// Stratified sampling: the loop is cut into strata, and one step represents each.
void Steps::pick_next() {
  if (first_ + covered_ == last_) {
    step_ = last_;
    return;
  }
  const Rank length = next_stratum();
  // Evenly spaced steps would alias with the size of a switch. Multiples of the golden ratio do
  // not, and cover every period more evenly than random ones.
  const bool at_an_end = length < (last_ - first_) / strata_;
  // With no short strata at the ends, the first step would stand for many that are unlike it.
  const Rank turn = picked_ + (kind_ == Kind::concurrent ? 1 : 0);
  const double place = at_an_end ? 0.5 : std::fmod(turn * std::numbers::phi, 1);
  step_ = first_ + covered_ + static_cast<Rank>(place * length);
  covered_ += length;
  ++picked_;
  channel_->weight_.step_count = outer_.steps() * length;
}

Rank Steps::next_stratum() const {
  const Rank left = last_ - first_ - covered_;
  if (kind_ == Kind::alike || kind_ == Kind::concurrent) return left / (strata_ - picked_);
  // Strata shrink towards both ends, where shifts stay inside a host or a switch.
  return std::clamp(std::min(covered_, (left + 1) / 2), 1, (last_ - first_) / strata_);
}

std::size_t detail::pipeline_length(Channel& channel, std::size_t count, std::size_t period) {
  detail::Sampling* sampling = channel.call_->sampling;
  if (sampling == nullptr || sampling->periods == 0 || count < 2) return count;
  if (channel.weight_.in_pipeline) return weigh_segments(channel.weight_, *sampling, count, period);
  channel.weight_.in_pipeline = true;
  // An extrapolation takes runs of one period and of two, so it saves nothing on a short one.
  constexpr std::size_t min_periods = 4;
  if (sampling->pipeline_count == 0 && period > 0 && count / period >= min_periods) {
    sampling->pipeline_count = count;
    sampling->pipeline_period = period;
  }
  if (count != sampling->pipeline_count) return count;
  channel.weight_.shortened = true;
  return sampling->pipeline_length();
}

std::size_t paced_pipeline_length(Channel& channel, std::size_t count) {
  if (channel.weight_.in_pipeline) return count;  // two weighted segments would not fill it
  const std::size_t length = detail::pipeline_length(channel, count, 2);
  if (length < count) channel.call_->sampling->paced = true;
  return length;
}

}  // namespace tutti
