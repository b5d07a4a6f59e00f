// Flows that share resources. SimGrid's solver decides the rates of those that slow each other.
//
// A flow is a list of (resource, coefficient): at rate r, it takes coefficient × r of each
// resource. Its peak rate is the highest that every resource allows it alone. While a resource can
// carry the peak rates of all its flows together, it slows none of them, so the solver only sees
// the resources that are overloaded. A flow that has none of those is just a timer.
//
// The solver runs at a tick, which follows a change. Without a time grid, the tick comes as soon as
// all simultaneous changes have been made. The new rates apply from the time of the changes.
#pragma once

#include <deque>
#include <limits>
#include <memory>
#include <vector>

#include "sim/engine/engine.hpp"
#include "sim/engine/recycler.hpp"
#include "sim/engine/solver.hpp"
#include "sim/engine/time_grid.hpp"

namespace tutti::sim {

inline constexpr double unlimited = std::numeric_limits<double>::infinity();
/// Sums of rates are rounded, so they may exceed a capacity by this factor.
inline constexpr double rounding_slack = 1 + 1e-9;

class Sharing {
  struct Share;

 public:
  struct Usage;
  class Flow;

  class Resource {
   public:
    double capacity = 0;  ///< unlimited where every flow has the whole rate

   private:
    friend class Sharing;
    double demand_ = 0;                // of its flows at their peak rates
    Usage* first_unlisted_ = nullptr;  // of the usages that the solver does not know
    Solver::Constraint* constraint_ = nullptr;
    bool awaits_tick_ = false;
  };

  struct Usage {
    Resource* resource = nullptr;
    double coefficient = 0;
    Flow* flow = nullptr;
    Usage* next_unlisted = nullptr;
    Usage** place = nullptr;  ///< the pointer to it among the unlisted usages, or null
  };

  /// It can be started again once it has ended, and must not move in memory meanwhile.
  class Flow : private Event {
   public:
    std::vector<Usage> usages;  ///< at most one for each resource
    double peak_rate = 0;

   private:
    friend class Sharing;
    /// The flow's timer, which is due when the flow would end at its peak rate.
    void happen() final;

    Event* done_ = nullptr;
    Share* share_ = nullptr;
    Seconds timer_due_;
  };

  /// Without `bypass`, the solver sees every flow and resource. Tests use that as the reference.
  /// Without `grid`, every flow starts and ends at its own time.
  Sharing(Engine& engine, bool bypass, TimeGrid* grid);
  Sharing(const Sharing&) = delete;
  Sharing& operator=(const Sharing&) = delete;

  /// `done` happens when the bytes have been moved.
  void start(Flow& flow, double bytes, Event& done);

  /// How many flows have met on a resource that could not carry them all.
  std::uint64_t contended_flows() const { return contended_flows_; }

 private:
  // The progress of a flow that has met an overloaded resource.
  struct Share {
    Sharing* sharing = nullptr;
    Flow* flow = nullptr;  // null once it has ended
    Solver::Variable* variable = nullptr;
    double bytes = 0;  // that were left at `since`
    Seconds since;
    double rate = 0;
    Seconds scheduled{unlimited};  // the time of its entry in `ends_`
    bool awaits_rate = false;      // it gets one at the next tick, which applies from `since`
    bool timer_pending = true;

    Seconds due() const { return since + Seconds{bytes > 0 ? bytes / rate : 0}; }
  };

  struct End {
    Seconds time;
    Share* share;
  };

  struct Wakeup final : Event {
    Sharing* sharing = nullptr;
    void (Sharing::*action)() = nullptr;
    Seconds time;
    void happen() override { (sharing->*action)(); }
  };

  bool is_overloaded(const Resource& resource) const {
    return resource.demand_ > tolerated_load_ * resource.capacity;
  }
  static double overload_of(const Flow& flow);
  static void release_resources(Flow& flow);

  void note_overload(Resource& resource, Flow& newcomer);
  void suspend(Flow& flow);
  void note_change();
  void tick();
  void list_usages(Resource& resource);
  void set_rate(Share& share, double rate, Seconds changed);

  void timer_rang(Share& share);
  void schedule_end(Share& share);
  void set_alarm();
  void alarm_rang();
  void end_or_reschedule(Share& share);

  Engine& engine_;
  double tolerated_load_;
  TimeGrid* grid_;
  std::unique_ptr<Solver> solver_;  // made when it is first needed
  Recycler<Share> shares_;
  std::size_t variables_ = 0;
  std::uint64_t contended_flows_ = 0;

  Wakeup tick_;
  // What has happened since the last tick.
  std::vector<Resource*> overloaded_;
  std::vector<Share*> suspended_;
  std::size_t changes_ = 0;
  Seconds first_change_;
  Seconds delays_of_changes_;  // after the first, summed

  // A heap. A timer cannot be taken back, so the ends that move are kept here. An entry is stale if
  // its share has since been scheduled for another time.
  std::vector<End> ends_;
  std::size_t ends_to_clean_at_ = 0;
  std::deque<Wakeup> alarms_;  // for the earliest end; each is earlier than the one before
};

}  // namespace tutti::sim
