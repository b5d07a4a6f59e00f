#include "sim/predict/policy.hpp"

#include <algorithm>

namespace tutti::sim {
namespace {

constexpr double negligible_effort = 3e5;

// Samples are wasted if the case runs in full after all. So that is decided before they have taken
// more than this share of the whole.
constexpr double max_wasted_share = 0.2;

}  // namespace

double effort_worth(double error) { return std::min(1.2e10 * error * error, 6e7); }

Decision decide(const Prospects& now) {
  using enum Decision::Action;
  const auto is_worth_all = [&](double gain) {
    return now.may_run_in_full && now.spent + now.in_full <= effort_worth(gain);
  };
  if (now.may_run_in_full && now.in_full <= negligible_effort)
    return {run_in_full, "that costs little"};
  if (now.lasting_error > large_error && is_worth_all(now.lasting_error))
    return {run_in_full, "samples cannot be trusted here"};
  if (now.error <= now.tolerance) return {accept, "the samples agree"};

  const double after_next = now.spent + now.next_samples;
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
