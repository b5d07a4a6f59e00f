#include "algorithms/runtime/endpoint_lock.hpp"

#include <algorithm>
#include <cmath>

namespace tutti::detail {

void EndpointLock::lock() {
  if (!mutex_.try_lock()) {
    ++arriving_;
    interrupt_();
    mutex_.lock();
    --arriving_;
  }
  holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
}

void EndpointLock::unlock() {
  holder_.store({}, std::memory_order_relaxed);
  mutex_.unlock();
}

void EndpointLock::hand_over(bool has_work) {
  const bool any_aside = !aside_.empty();
  unlock();
  if (any_aside) {
    aside_may_return_.notify_all();
  } else if (has_work) {
    work_is_left_.notify_one();
  }
}

void EndpointLock::stand_aside(const std::function<bool()>& wait_is_over, Seconds limit) {
  aside_.push_back(&wait_is_over);
  if (std::isinf(limit.value)) {
    aside_may_return_.wait(*this);
  } else {
    aside_may_return_.wait_for(*this, std::chrono::duration<double>{limit.value});
  }
  aside_.erase(std::ranges::find(aside_, &wait_is_over));
}

void EndpointLock::wake_finished() {
  if (std::ranges::any_of(aside_, [](const auto* wait_is_over) { return (*wait_is_over)(); }))
    aside_may_return_.notify_all();
}

void EndpointLock::serve(const std::function<bool()>& has_work, const std::function<void()>& step) {
  std::unique_lock held{mutex_};
  while (!stopping_) {
    if (is_wanted() || !aside_.empty() || !has_work()) {
      work_is_left_.wait(held);
      continue;
    }
    holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
    step();
    holder_.store({}, std::memory_order_relaxed);
  }
}

void EndpointLock::stop_serving() {
  lock();
  stopping_ = true;
  hand_over(true);
}

}  // namespace tutti::detail
