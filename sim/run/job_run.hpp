// What the ranks of one job share during one simulation.
#pragma once

#include <map>

#include "algorithms/runtime/sampling.hpp"
#include "sim/run/simulation.hpp"
#include "sim/run/workload.hpp"

namespace tutti::sim {

/// Among other steps, a call's pipeline runs `periods` periods. Its other segments then go as one
/// flow to each peer, which meets other traffic and lasts at least as long as they take alone.
struct ShortPipeline {
  std::size_t periods = 0;
  Seconds rest;
};

using ShortPipelines = std::map<const GroupCall*, ShortPipeline>;

struct RunSettings {
  detail::Sampling* sampling = nullptr;  ///< null runs everything in full
  /// Without these, the caller extrapolates from the time of the whole run.
  const ShortPipelines* pipelines = nullptr;
  bool watch_all = false;  ///< the timeline has every rank
};

class JobRun {
 public:
  JobRun(const JobPlan& job, const RunSettings& settings, Rank first);

  /// How one call is sampled: its loops, and the time of the segments that it leaves out.
  struct CallSampling {
    detail::Sampling* loops = nullptr;
    std::optional<Seconds> rest{};
  };
  detail::Sampling* sampling() const { return settings_.sampling; }
  CallSampling sampling_of(const GroupCall& call);
  /// How many of a repeat's iterations to run, inside `outer` iterations of other sampled ones.
  std::size_t samples_of(const RepeatStep& repeat, std::size_t count, std::size_t outer) const;
  /// Tells the run's Sampling what the calls skipped. Returns whether a pipeline was cut short.
  bool report_sampling() const;

  const bisection::Partners& partners_of(const FlowStep& step, Rank rank);

  bool watches(Rank rank) const;
  void add_to_timeline(const Span& span);

  const JobPlan* plan;
  Rank first_rank;                   ///< in the simulation
  std::vector<StepTraffic> traffic;  ///< by label
  bool may_poll;                     ///< no built-in algorithm does, but others may
  std::vector<Span> timeline;
  bool timeline_is_cut = false;

 private:
  RunSettings settings_;
  std::map<const GroupCall*, detail::Sampling> loops_;
  std::map<const FlowStep*, std::vector<bisection::Partners>> partners_;
};

}  // namespace tutti::sim
