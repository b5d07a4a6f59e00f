#include "sim/run/scheduler.hpp"

#include <bit>

namespace tutti::sim {
namespace {

TraceEvent::Kind traced_kind(const detail::Operation& operation) {
  using Kind = detail::Operation::Kind;
  using enum TraceEvent::Kind;
  if (operation.is_local()) return operation.kind == Kind::copy ? copy : combine;
  if (operation.sends()) return send;
  return operation.kind == Kind::recv_combine ? recv_combine : recv;
}

}  // namespace

void Scheduler::note_post(detail::Operation& operation) const {
  operation.progress = std::bit_cast<std::size_t>(now());
}

void Scheduler::complete(Rank rank, detail::Operation* operation, Bytes size) {
  ScheduledRank& endpoint = *ranks_[rank];
  if (operation != nullptr) {
    endpoint.complete(*operation);
    // A delay comes from no line of an algorithm, and is not traced.
    if (traces_ && operation->site.line() != 0) {
      trace_.push_back({rank, traced_kind(*operation), operation->peer, size,
                        std::bit_cast<Seconds>(operation->progress), now()});
    }
  }
  if (!std::exchange(endpoint.wake_due_, true)) to_wake_.push_back(&endpoint);
}

void Scheduler::set_timer(Rank rank, detail::Operation* operation, Bytes size, Seconds delay,
                          PathPart part) {
  Timer& timer = timers_.take();
  timer.scheduler = this;
  timer.rank = rank;
  timer.operation = operation;
  timer.size = size;
  if (operation != nullptr) operation->state = &timer;
  begin(timer, part, delay);
}

void Scheduler::detach(detail::Operation& operation) noexcept {
  if (auto* timer = static_cast<Timer*>(operation.state)) timer->operation = nullptr;
}

void Scheduler::Timer::happen() {
  scheduler->end(*this, [this] {
    scheduler->complete(rank, operation, size);
    scheduler->timers_.give_back(*this);
  });
}

void Scheduler::wake_ranks() {
  const CriticalPath cause = cause_;
  while (!to_wake_.empty()) {
    cause_ = cause;  // the previous rank may have restarted it
    ScheduledRank* endpoint = to_wake_.back();
    to_wake_.pop_back();
    endpoint->wake_due_ = false;
    endpoint->wake();
  }
}

}  // namespace tutti::sim
