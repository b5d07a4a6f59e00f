#pragma once

#include <tutti/channel.hpp>
#include <vector>

namespace tutti::detail {

class Endpoint;

/// Orders the strands of one rank: what one did before set() happens before what others do after
/// awaiting it. It is set once.
class StrandEvent {
 public:
  explicit StrandEvent(Channel channel);

  /// Runs the strands that wait for it, until each has to wait again.
  void set();

  struct Awaiter {
    StrandEvent* event;
    bool await_ready() const { return event->is_set_; }
    void await_suspend(std::coroutine_handle<> coroutine) const;
    void await_resume() const;
  };
  Awaiter operator co_await() { return {this}; }

 private:
  Endpoint* endpoint_;
  std::vector<Waiter> waiters_;
  std::uint32_t id_ = 0;
  bool is_set_ = false;
};

}  // namespace tutti::detail
