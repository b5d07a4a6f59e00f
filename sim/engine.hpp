// All that tutti asks of SimGrid: timers, flows that share links fairly, and blocking actors.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <tutti/units.hpp>

namespace tutti::sim {

/// Something that happens when a timer or a flow ends.
class Event {
 public:
  virtual ~Event() = default;
  virtual void happen() = 0;

 private:
  friend class Engine;
  Event* next_ = nullptr;
  void* flow_ = nullptr;
};

/// There is one engine a process, and it is never destroyed.
class Engine {
 public:
  struct Resource;
  struct Actor;

  static Engine& instance();

  Seconds now() const;
  void after(Seconds delay, Event& event);

  /// The resource numbered `key`, made on first use. An unshared one gives every flow its rate.
  Resource* resource(std::size_t key, Bandwidth rate, bool shared = true);

  /// Moves bytes at the flow's max-min fair share of every resource on `path`. Not from an actor.
  void start_flow(std::span<Resource* const> path, Bytes size, Event& event);

  /// Until nothing is left to happen. If an event throws, the engine cannot be used again.
  void run();

  Actor& spawn(std::function<void()> body);
  /// Called by the actor itself; it returns after wake().
  void block(Actor& actor);
  void wake(Actor& actor);
  /// Called, and must not return, when actors are blocked and nothing can wake them.
  std::function<void()> on_deadlock;

  /// See start_flow's source. Only a test turns it off.
  bool unlist_flows = true;

 private:
  struct State;

  Engine();
  void dispatch(Event& event);
  void check_for_deadlock() const;

  State* state_;
};

}  // namespace tutti::sim
