// How threads share an endpoint under background progress.
//
// Whoever holds the lock drives every call, and keeps the lock while it sleeps in the endpoint. So
// a thread that arrives interrupts the holder, which then stands aside until its own call is done
// or the lock is free again. The progress thread gets the lock only when no other thread wants it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <tutti/units.hpp>
#include <vector>

#include "algorithms/base/threads.hpp"

namespace tutti::detail {

class EndpointLock {
 public:
  /// `interrupt` wakes a holder that sleeps in the endpoint.
  explicit EndpointLock(std::function<void()> interrupt) : interrupt_(std::move(interrupt)) {}

  void lock();
  /// Wakes nobody: see hand_over.
  void unlock();
  /// Unlocks, and wakes the threads that stand aside, or else the progress thread if it has work.
  void hand_over(bool has_work);

  bool is_wanted() const { return arriving_.load() != 0; }
  bool is_held_by_this_thread() const { return holder_.load() == std::this_thread::get_id(); }
  /// Whether this is a forked child, in which the lock may be held for ever.
  bool is_inherited() const { return fork_depth() != fork_depth_; }

  /// A waiting holder calls this once the lock is wanted. It releases the lock until it is woken or
  /// `limit` has passed, and then takes it again.
  void stand_aside(const std::function<bool()>& wait_is_over, Seconds limit);
  /// For the holder: wakes those whose wait it has ended.
  void wake_finished();

  /// The progress thread's loop: calls `step` whenever `has_work`, until stop_serving.
  void serve(const std::function<bool()>& has_work, const std::function<void()>& step);
  void stop_serving();

 private:
  std::function<void()> interrupt_;
  unsigned fork_depth_ = fork_depth();
  std::atomic<int> arriving_ = 0;
  std::atomic<std::thread::id> holder_;
  std::mutex mutex_;
  std::vector<const std::function<bool()>*> aside_;
  std::condition_variable_any aside_may_return_;
  std::condition_variable work_is_left_;
  bool stopping_ = false;
};

}  // namespace tutti::detail
