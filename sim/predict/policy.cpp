#include "sim/predict/policy.hpp"

#include <algorithm>

namespace tutti::sim {
namespace {

constexpr double negligible_effort = 3e5;

// Two tiny samples can nearly agree before ranks have had time to drift apart.
constexpr double least_effort = 3e4;
constexpr double rounding_error = 1e-9;

// Samples are wasted if the case runs in full after all. So that is decided before they have taken
// more than this share of the whole.
constexpr double max_wasted_share = 0.2;

}  // namespace

double effort_worth(double error) { return std::min(6e9 * error * error, 6e7); }

Decision decide(const Prospects& now) {
  using enum Decision::Action;
  const auto is_worth_all = [&](double gain) {
    return now.may_run_in_full && now.spent + now.in_full <= effort_worth(gain);
  };
  if (now.may_run_in_full && now.in_full <= negligible_effort)
    return {run_in_full, "that costs little"};
  if (now.lasting_error > large_error && is_worth_all(now.lasting_error))
    return {run_in_full, "samples cannot be trusted here"};

  const double after_next = now.spent + now.next_samples;
  if (after_next < least_effort && now.error > rounding_error && now.may_sample_more)
    return {sample_more, "more samples cost next to nothing"};
  if (now.error <= now.tolerance) return {accept, "the samples agree"};

  const double wasted = max_wasted_share * now.in_full;
  if (after_next > wasted && (now.spent <= wasted || now.error > large_error) &&
      is_worth_all(now.error))
    return {run_in_full, "more samples would save little"};
  if (!now.may_sample_more) return {accept, "more samples would exceed the limit on messages"};
  if (after_next > now.in_full || (!now.must_check && after_next > effort_worth(now.error)))
    return {accept, "more samples would cost more than their gain"};
  return {sample_more, "the samples disagree"};
}

}  // namespace tutti::sim
