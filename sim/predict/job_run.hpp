// What the ranks of one job share during one simulation.
#pragma once

#include "sim/predict/run.hpp"
#include "sim/predict/timeline.hpp"

namespace tutti::sim {

/// What one rank spent on the steps of one label. StepResult explains the fields.
struct StepTimes {
  double calls = 0;
  Seconds seconds;
  Seconds exposed;
  Seconds waiting;
};

class JobRun {
 public:
  /// The job's loops note in `settings` what they skip.
  JobRun(const Plan& whole, const JobPlan& job, RunSettings& settings, Rank first);

  /// How one call is sampled: its loops, and the time of the segments that it leaves out.
  struct CallSampling {
    detail::Sampling* loops = nullptr;
    std::optional<Seconds> rest{};
  };
  detail::Sampling* sampling() const { return settings_.sampling ? &*settings_.sampling : nullptr; }
  CallSampling sampling_of(const GroupCall& call);
  /// How many of a repeat's iterations to run, inside `outer` iterations of other sampled repeats.
  std::size_t samples_of(const RepeatStep& repeat, std::size_t count, std::size_t outer) const;
  /// Tells the run's Sampling what the calls skipped. Returns whether a pipeline was cut short.
  bool report_sampling() const;

  const bisection::Partners& partners_of(const FlowStep& step, Rank rank);
  StepTimes& times_of(Rank rank, Label label) { return times_[(rank * traffic.size()) + label]; }
  /// Numbers the calls that a rank makes in one split.
  std::uint32_t next_sequence(Rank rank, std::size_t split) {
    return sequences_[(rank * plan.splits.size()) + split]++;
  }

  bool watches(Rank rank) const;
  void add_to_timeline(const StepSpan& span);

  const JobPlan& plan;
  const Rank first_rank;             ///< in the simulation
  const bool may_poll;               ///< only a plug-in's algorithm may call Request::test
  std::vector<StepTraffic> traffic;  ///< by label
  std::vector<StepSpan> timeline;

 private:
  RunSettings& settings_;
  bool is_only_step_;
  SpanLimit drawn_spans_{max_drawn_spans};
  std::vector<std::vector<double>> work_;  // by label
  std::vector<StepTimes> times_;
  std::vector<std::uint32_t> sequences_;
  std::map<const GroupCall*, detail::Sampling> loops_;
  std::map<const FlowStep*, std::vector<bisection::Partners>> partners_;
};

}  // namespace tutti::sim
