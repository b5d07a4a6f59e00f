#include <cmath>
#include <numbers>
#include <tutti/repetition.hpp>

#include "algorithms/runtime/endpoint.hpp"
#include "algorithms/runtime/sampling.hpp"

namespace tutti {

Steps::Steps(Channel& channel, Rank first, Rank last, Kind kind)
    : channel_(&channel),
      outer_(channel.weight_),
      kind_(kind),
      first_(first),
      last_(last),
      step_(first) {
  detail::Sampling* sampling = channel.call_->sampling;
  if (sampling == nullptr || last <= first) return;
  // Steps that differ need more samples than steps that are alike.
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

// The loop is cut into strata, and one step stands for each.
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
  if (sampling == nullptr || sampling->periods == 0 || count < 2 || channel.weight_.in_pipeline)
    return count;
  // One inside another runs in full: shortening it would move the outer one's bottleneck.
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
  const std::size_t length = detail::pipeline_length(channel, count, 2);
  if (length < count) channel.call_->sampling->paced = true;
  return length;
}

}  // namespace tutti
