#include "algorithms/runtime/strand_event.hpp"

#include "algorithms/runtime/endpoint.hpp"

namespace tutti::detail {

StrandEvent::StrandEvent(Channel channel) : endpoint_(channel.call_->endpoint) {}

void StrandEvent::set() {
  is_set_ = true;
  if (endpoint_->observer != nullptr) id_ = endpoint_->observer->set_event();
  const std::uint32_t own = endpoint_->strand;
  for (const Waiter& waiter : waiters_) {
    endpoint_->strand = waiter.strand;
    waiter.coroutine.resume();
  }
  endpoint_->strand = own;
}

void StrandEvent::Awaiter::await_suspend(std::coroutine_handle<> coroutine) const {
  event->waiters_.push_back({.coroutine = coroutine, .strand = event->endpoint_->strand});
}

void StrandEvent::Awaiter::await_resume() const {
  if (Observer* observer = event->endpoint_->observer) observer->saw_event(event->id_);
}

}  // namespace tutti::detail
