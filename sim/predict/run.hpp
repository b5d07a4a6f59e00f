// One simulation of a plan, without payload.
#pragma once

#include <map>
#include <memory>

#include "algorithms/runtime/sampling.hpp"
#include "sim/predict/plan.hpp"
#include "sim/run/simulation.hpp"

namespace tutti::sim {

/// Among other steps, a call's pipeline runs `periods` periods. Its other segments then go as one
/// flow to each peer, which meets other traffic and lasts at least as long as they take alone.
struct ShortPipeline {
  std::size_t periods = 0;
  Seconds rest;
};

using ShortPipelines = std::map<const GroupCall*, ShortPipeline>;

struct RunSettings {
  std::optional<detail::Sampling> sampling{};  ///< without it, every loop runs in full
  /// For a sampled plan of several steps. With one step, the caller extrapolates the whole run.
  ShortPipelines pipelines{};
  std::optional<TimeGrid> grid{};  ///< without it, every flow starts and ends at its own time
  /// Whether ranks that behave alike, and calls that share nothing, are simulated once
  /// (symmetry.hpp and lone_calls.hpp). A trace prevents it.
  bool folds = true;
  /// Called now and then with the share of the search for such ranks that is done.
  std::function<void(double)> on_search{};
  Simulation::Settings simulation{};
};

/// The part of a Run that goes back to the process that asked for it.
struct Result : Prediction {
  std::vector<JobResult> jobs;
  std::vector<TraceEvent> trace;  ///< its ranks are numbered through all jobs

  void serialize(auto& archive) {
    Prediction::serialize(archive);
    archive(jobs, trace);
  }
};

struct Run : Result {
  std::vector<Seconds> rank_seconds;
  /// By rank, how long its incoming flow took in the last FlowStep.
  std::vector<Seconds> incoming_seconds;
  CarriedTraffic carried;
  Seconds busiest_processor;  ///< without the segments that a shortened pipeline left out

  // What the choice of the next run depends on.
  Tally tally;
  std::uint64_t contended_flows = 0;
  std::uint64_t solved_rates = 0;
  Seconds filling;               ///< of a paced pipeline: what its run took beyond the pace
  std::size_t rank_classes = 0;  ///< 0 unless the ranks were folded
  std::uint64_t operations_followed = 0;     ///< to find the classes
  std::optional<detail::Sampling> sampling;  ///< as set, and with what the loops skipped
  std::optional<TimeGrid> grid;              ///< as set, and with whether it came into use
};

/// The result depends on the arguments alone: every run starts at time 0, and keeps nothing for the
/// next. All ranks of a job start together, stragglers apart. A deadlock is a CommunicationError
/// that says who waits for whom.
Run run(const Plan& plan, RunSettings settings = {});

/// `run` in two stages, for a caller that wants to know how far the plan folds before it simulates.
class PreparedRun {
 public:
  /// Finds the ranks that behave alike.
  PreparedRun(const Plan& plan, RunSettings settings);
  ~PreparedRun();

  /// The share of the load that would be simulated.
  double share() const;
  Run run() &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tutti::sim
