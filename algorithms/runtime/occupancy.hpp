// Detects a second thread in a section that allows only one. It never blocks.
//
// An atomic exchange would cost a tiny collective several percent. So the first thread uses plain
// stores until a second one comes, which makes the kernel run the memory barrier on its behalf.
#pragma once

#include <atomic>
#include <thread>

namespace tutti::detail {

class Occupancy {
 public:
  /// False if a thread is inside already.
  bool try_enter() {
    const std::thread::id self = std::this_thread::get_id();
    if (sole_user_.load(std::memory_order_relaxed) == self &&
        !sole_user_is_inside_.load(std::memory_order_relaxed)) [[likely]] {
      sole_user_is_inside_.store(true, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_seq_cst);
      if (sole_user_.load(std::memory_order_relaxed) == self) [[likely]] {
        way_out_ = &sole_user_is_inside_;
        return true;
      }
      sole_user_is_inside_ = false;
    }
    return try_enter_slowly();
  }

  void leave() { way_out_->store(false, std::memory_order_release); }

 private:
  bool try_enter_slowly();

  std::atomic<std::thread::id> sole_user_;
  std::atomic<bool> sole_user_is_inside_ = false;
  std::atomic<bool> any_is_inside_ = false;
  bool was_entered_ = false;
  std::atomic<bool>* way_out_ = nullptr;
};

}  // namespace tutti::detail
