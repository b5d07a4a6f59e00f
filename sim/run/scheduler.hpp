// Simulated time as the ranks see it: timers, the completion of operations, and the critical path
// that led to each moment.
#pragma once

#include <tutti/prediction.hpp>

#include "algorithms/runtime/endpoint.hpp"
#include "sim/engine/engine.hpp"
#include "sim/engine/recycler.hpp"
#include "sim/run/processor.hpp"
#include "sim/run/trace_event.hpp"

namespace tutti::sim {

class ScheduledRank : public detail::Endpoint {
 public:
  /// Called when some of the rank's operations have completed, and never from inside a post.
  virtual void wake() = 0;

  Processor processor;

 private:
  friend class Scheduler;
  bool wake_due_ = false;
};

/// The part of the critical path that some time counts towards.
using PathPart = Seconds CriticalPath::*;

/// Something that takes simulated time.
struct Activity : Event {
  CriticalPath path;  ///< up to `since`
  Seconds since;
  PathPart part = nullptr;
};

class Scheduler {
 public:
  Scheduler(Engine& engine, std::size_t ranks, bool traces)
      : engine_(engine), ranks_(ranks), traces_(traces) {}

  void add(Rank rank, ScheduledRank& endpoint) { ranks_[rank] = &endpoint; }
  const ScheduledRank& rank(Rank rank) const { return *ranks_[rank]; }
  Seconds now() const { return engine_.now(); }
  /// See Processor::occupy.
  Seconds occupy(Rank rank, Seconds work) { return ranks_[rank]->processor.occupy(now(), work); }

  /// How the events that led to this moment spent their time.
  const CriticalPath& cause() const { return cause_; }
  /// Counts all the time so far as straggling, for whatever the running rank starts now.
  void restart_cause() { cause_ = {.latency{}, .bandwidth{}, .reduction{}, .straggling = now()}; }

  /// From now on, the activity's time counts towards `part`.
  void begin(Activity& activity, PathPart part) const {
    activity.path = cause_;
    activity.since = now();
    activity.part = part;
  }
  /// Begins an activity that happens after `delay`.
  void begin(Activity& activity, PathPart part, Seconds delay) {
    begin(activity, part);
    engine_.after(delay, activity);
  }
  /// For an activity's `happen`: runs what follows from it, and then the ranks that this woke.
  template <class Consequence>
  void end(Activity& activity, const Consequence& consequence) {
    activity.path.*activity.part += now() - activity.since;
    cause_ = activity.path;
    consequence();
    wake_ranks();
  }

  /// Notes when an operation was posted, for the trace.
  void note_post(detail::Operation& operation) const;
  /// Completes the operation, unless it is null, and has the rank woken.
  void complete(Rank rank, detail::Operation* operation, Bytes size);
  /// Calls `complete` after `delay`.
  void set_timer(Rank rank, detail::Operation* operation, Bytes size, Seconds delay, PathPart part);
  /// Makes an operation's timer forget it.
  static void detach(detail::Operation& operation) noexcept;

  std::vector<TraceEvent> take_trace() { return std::move(trace_); }

 private:
  struct Timer final : Activity {
    Scheduler* scheduler = nullptr;
    Rank rank = 0;
    detail::Operation* operation = nullptr;
    Bytes size;

    void happen() override;
  };

  void wake_ranks();

  Engine& engine_;
  std::vector<ScheduledRank*> ranks_;
  std::vector<ScheduledRank*> to_wake_;
  CriticalPath cause_;
  Recycler<Timer> timers_;
  bool traces_;
  std::vector<TraceEvent> trace_;
};

}  // namespace tutti::sim
