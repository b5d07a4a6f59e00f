// All that tutti asks of SimGrid: timers, flows that share links fairly, and blocking actors.
#pragma once

#include <functional>
#include <span>
#include <tutti/units.hpp>

#include "sim/engine/time_grid.hpp"
#include "sim/engine/timers.hpp"

namespace tutti::sim {

/// There is one engine a process, and it is never destroyed.
class Engine {
 public:
  struct Resource;
  struct Actor;

  /// Throws InputError in a build without SimGrid.
  static Engine& instance();
  virtual ~Engine() = default;

  /// Times that differ by less count as equal.
  static constexpr Seconds precision{1e-12};

  Seconds now() const { return {now_}; }
  void after(Seconds delay, Event& event) {
    timers_.add(now_ + delay.value, event);
    if (!dispatching_) set_alarm();
  }

  /// On a grid, events run at the next tick of SimGrid's clock, though each at its own now().
  bool before_tick() const { return now_ < tick_; }
  void at_tick(Event& event) { timers_.add(tick_, event); }

  /// The resource numbered `key`, made on first use. An unshared one gives every flow its rate.
  virtual Resource* resource(std::size_t key, Bandwidth rate, bool shared) = 0;

  /// Moves bytes at the flow's max-min fair share of every resource on `path`. Not from an actor.
  /// Only at a tick. `likely_duration` sets the grid's spacing and nothing else.
  virtual void start_flow(std::span<Resource* const> path, double bytes, Seconds likely_duration,
                          Event& event) = 0;

  /// Runs until nothing is left to happen, and then sets the clock back to 0. If an event throws,
  /// the engine cannot be used again. Without a grid, every flow starts and ends at its own time.
  virtual void run(TimeGrid* grid = nullptr) = 0;

  virtual Actor& spawn(std::function<void()> body) = 0;
  /// Called by the actor itself; it returns after wake().
  virtual void block(Actor& actor) = 0;
  virtual void wake(Actor& actor) = 0;
  /// Called, and must not return, when actors are blocked and nothing can wake them.
  std::function<void()> on_deadlock;

  /// See compat::unlist_flow. Only a test turns it off.
  bool unlist_flows = true;

 protected:
  /// Has SimGrid wake the engine for the earliest timer.
  virtual void set_alarm() = 0;

  Timers timers_;
  double now_ = 0;
  double tick_ = 0;  // SimGrid's clock when events last ran
  bool dispatching_ = false;
};

}  // namespace tutti::sim
