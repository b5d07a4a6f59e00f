// Moves the bytes of flows at the rates of an Allocation, and tells when each has ended.
//
// A flow that keeps its peak rate is just a timer. Rates are settled at a tick, which follows a
// change. Without a time grid, the tick comes as soon as all simultaneous changes have been made.
// The new rates apply from the time of the changes.
#pragma once

#include <deque>
#include <vector>

#include "sim/engine/allocation.hpp"
#include "sim/engine/engine.hpp"
#include "sim/engine/recycler.hpp"
#include "sim/engine/time_grid.hpp"

namespace tutti::sim {

class Sharing {
  struct Progress;

 public:
  /// A flow must not move in memory while it is under way. It can be started again afterwards.
  class Flow : private Event, public Allocation::Flow {
   public:
    void prefetch(int depth) const final {
      if (depth == 0) {
        prefetch_object(usages.data(), usages.size() * sizeof(Allocation::Usage));
        prefetch_object(done_, event_bytes);
        prefetch_object(progress_);
      } else {
        for (const Allocation::Usage& usage : usages) prefetch_object(usage.resource);
      }
    }

   private:
    friend class Sharing;
    /// The flow's timer, which is due when the flow would end at its peak rate.
    void happen() final { sharing_->timer_rang(*this); }

    Sharing* sharing_ = nullptr;
    Event* done_ = nullptr;
    Progress* progress_ = nullptr;
    Seconds start_;
    Seconds end_{-1};  // expected at the peak rate; after the end, the true time
  };

  /// `bypass` is as for Allocation. Without `grid`, every flow starts and ends at its own time.
  Sharing(Engine& engine, bool bypass, TimeGrid* grid);
  Sharing(const Sharing&) = delete;
  Sharing& operator=(const Sharing&) = delete;

  /// `done` happens when the bytes have been moved.
  void start(Flow& flow, double bytes, Event& done);

  /// How many flows have been slowed by others.
  std::uint64_t contended_flows() const { return contended_flows_; }
  std::uint64_t solved_rates() const { return allocation_.solved_rates(); }

 private:
  // The state of a flow that has been slowed.
  struct Progress {
    Flow* flow = nullptr;
    double bytes = 0;  // that were left at `since`
    Seconds since;
    double rate = 0;
    Seconds scheduled{unlimited};  // the time of its entry in `ends_`
    bool timer_pending = true;

    Seconds due() const { return since + Seconds{bytes > 0 ? bytes / rate : 0}; }
  };

  struct End {
    Seconds time;
    Progress* progress;
  };

  struct Wakeup final : Event {
    Sharing* sharing = nullptr;
    void (Sharing::*action)() = nullptr;
    Seconds time;
    void happen() override { (sharing->*action)(); }
  };

  void note_change();
  bool awaits_first_tick(const Flow& flow) const {
    return changes_ > 0 && flow.start_ >= first_change_;
  }
  void tick();
  void apply_rate(Flow& flow, Seconds from);

  void timer_rang(Flow& flow);
  void schedule_end(Progress& progress);
  void set_alarm();
  void alarm_rang();
  void end_or_reschedule(Progress& progress);
  void end(Flow& flow);

  Engine& engine_;
  Allocation allocation_;
  TimeGrid* grid_;
  Recycler<Progress> progresses_;
  std::size_t slowed_flows_ = 0;  // that are under way
  std::uint64_t contended_flows_ = 0;

  Wakeup tick_;
  // What has happened since the last tick.
  std::size_t changes_ = 0;
  Seconds first_change_;
  Seconds delays_of_changes_;  // after the first, summed

  // A heap. A timer cannot be taken back, so the ends that move are kept here. An entry is stale if
  // its flow has since been scheduled for another time.
  std::vector<End> ends_;
  std::size_t ends_to_clean_at_ = 0;
  std::deque<Wakeup> alarms_;  // for the earliest end; each is earlier than the one before
};

}  // namespace tutti::sim
