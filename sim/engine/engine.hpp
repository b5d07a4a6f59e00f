// All that tutti asks of SimGrid: timers, flows that share links fairly, and blocking actors.
#pragma once

#include <functional>
#include <span>
#include <tutti/units.hpp>

namespace tutti::sim {

/// Something that happens when a timer or a flow ends.
class Event {
 public:
  virtual ~Event() = default;
  virtual void happen() = 0;

  // The engine's own.
  Event* next_due = nullptr;
  void* flow = nullptr;
};

/// There is one engine a process, and it is never destroyed.
class Engine {
 public:
  struct Resource;
  struct Actor;

  /// Throws InputError in a build without SimGrid.
  static Engine& instance();
  virtual ~Engine() = default;

  virtual Seconds now() const = 0;
  virtual void after(Seconds delay, Event& event) = 0;

  /// The resource numbered `key`, made on first use. An unshared one gives every flow its rate.
  virtual Resource* resource(std::size_t key, Bandwidth rate, bool shared) = 0;

  /// Moves bytes at the flow's max-min fair share of every resource on `path`. Not from an actor.
  virtual void start_flow(std::span<Resource* const> path, Bytes size, Event& event) = 0;

  /// Until nothing is left to happen. If an event throws, the engine cannot be used again.
  virtual void run() = 0;

  virtual Actor& spawn(std::function<void()> body) = 0;
  /// Called by the actor itself; it returns after wake().
  virtual void block(Actor& actor) = 0;
  virtual void wake(Actor& actor) = 0;
  /// Called, and must not return, when actors are blocked and nothing can wake them.
  std::function<void()> on_deadlock;

  /// See compat::unlist_flow. Only a test turns it off.
  bool unlist_flows = true;
};

}  // namespace tutti::sim
