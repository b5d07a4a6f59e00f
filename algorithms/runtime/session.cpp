#include "algorithms/runtime/session.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <tutti/error.hpp>

#include "algorithms/base/place.hpp"
#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/recording/recorder.hpp"
#include "algorithms/runtime/endpoint_lock.hpp"
#include "algorithms/runtime/loopback.hpp"
#include "algorithms/runtime/pool.hpp"

namespace tutti::detail {
namespace {

/// An exception may have skipped what a message depends on, and waiting for ever would hide it.
constexpr Seconds time_to_unwind{2};

}  // namespace

constinit thread_local const Interruptible* Interruptible::current_ = nullptr;

Progress read_progress(const std::optional<std::string>& option) {
  static constexpr std::array<std::string_view, 2> names{"call", "thread"};
  const std::string name = option.value_or(variable("TUTTI_PROGRESS").value_or("call"));
  return at_place("TUTTI_PROGRESS",
                  [&] { return static_cast<Progress>(index_of_name("value", name, names)); });
}

Session::Session(std::shared_ptr<Endpoint> endpoint, Progress progress)
    : endpoint_(std::move(endpoint)) {
  endpoint_->session = this;
  endpoint_->follow_log_level();
  if (progress == Progress::call) return;
  endpoint_->lock = std::make_unique<EndpointLock>([raw = endpoint_.get()] { raw->interrupt(); });
  progress_thread_ = std::make_unique<std::thread>(start_helper_thread([this] {
    endpoint_->lock->serve([this] { return has_work(); }, [this] { step_in_background(); });
  }));
}

Session::~Session() {
  if (recorder != nullptr) recorder->leave();
  endpoint_->log_summary();
  if (endpoint_->session == this) endpoint_->session = nullptr;
  if (!progress_thread_) return;
  if (endpoint_->lock->is_inherited()) {
    // The thread is the parent's, and can be neither joined nor detached.
    std::ignore = progress_thread_.release();
    return;
  }
  endpoint_->lock->stop_serving();
  progress_thread_->join();
}

Endpoint& Session::loopback() {
  if (!loopback_) loopback_ = std::make_unique<Loopback>();
  return *loopback_;
}

[[gnu::cold, gnu::noinline]] void Turn::throw_concurrent_use() {
  throw InputError(
      "two threads use the communicators of one job at once; concurrent use needs a communicator "
      "for each thread, and background progress (TUTTI_PROGRESS=thread)");
}

[[gnu::noinline]] void Session::enter_under_lock(bool* in_use) {
  EndpointLock& lock = *endpoint_->lock;
  if (lock.is_inherited()) throw CommunicationError(std::string{forked_child_error});
  if (lock.is_held_by_this_thread()) throw InputError("an operator cannot make calls of its own");
  lock.lock();
  if (in_use == nullptr) return;
  if (*in_use) {
    lock.hand_over(has_work());
    throw InputError(
        "two threads use one communicator at once; concurrent use needs a communicator for each "
        "thread, which split() makes");
  }
  *in_use = true;
  if (first_user_ == std::thread::id{}) first_user_ = std::this_thread::get_id();
  has_other_users_ = has_other_users_ || first_user_ != std::this_thread::get_id();
}

[[gnu::noinline]] void Session::leave_under_lock(bool* in_use) noexcept {
  if (in_use != nullptr) *in_use = false;
  if (endpoint_->has_ready()) resume_in_background();
  endpoint_->lock->hand_over(has_work());
}

template <class Work>
void Session::run_or_fail(Work work) {
  try {
    work();
  } catch (const std::exception& error) {
    fail(error.what());
    throw;
  } catch (...) {
    fail("an operator threw an exception");
    throw;
  }
}

void Session::launch(InFlightCall& in_flight) {
  throw_if_failed();
  in_flight_.push_back(&in_flight);
  run_or_fail([&] {
    endpoint_->begin(in_flight.call);
    in_flight.task.start();
  });
}

Task Session::move_message(Operation operation) {
  const std::size_t moves = operation.call->endpoint == endpoint_.get() ? 1 : 0;
  auto* posted = new (take_block(sizeof(Operation))) Operation{operation};
  const Request request{posted};
  operation.call->endpoint->post(*posted);
  moving_messages_ += moves;
  co_await request;
  moving_messages_ -= moves;
}

void Session::launch_message(InFlightCall& in_flight, const Operation& operation) {
  throw_if_failed();
  in_flight.task = move_message(operation);
  in_flight.message_index = messages_.size();
  messages_.push_back(&in_flight);
  run_or_fail([&] {
    endpoint_->begin(in_flight.call);
    in_flight.task.start();
  });
}

bool Session::drive(InFlightCall& in_flight, bool wait) {
  if (wait && (progress_thread_ || loopback_ || Interruptible::current_ != nullptr)) [[unlikely]]
    return drive_slow_path(in_flight);
  throw_if_failed();
  if (in_flight.completed) return true;
  run_or_fail([&] {
    if (endpoint_->has_ready()) endpoint_->resume_ready();
    for (bool again = true; again && !in_flight.task.done(); again = wait) {
      endpoint_->progress(wait);
      endpoint_->resume_ready();
    }
  });
  if (in_flight.task.done()) complete(in_flight);
  return in_flight.completed;
}

[[gnu::noinline]] bool Session::drive_slow_path(InFlightCall& in_flight) {
  if (Interruptible::current_ == nullptr) return drive_until(in_flight, {});
  // A first deadline that has passed already spares a tiny call from reading the clock.
  for (Seconds deadline; !drive_until(in_flight, {deadline});
       deadline = endpoint_->now() + time_between_asks) {
    if (deadline != Seconds{} && Interruptible::current_->interrupted_()) cancel(in_flight);
  }
  return true;
}

void Session::cancel(const InFlightCall& in_flight) {
  if (!in_flight.task.done()) fail_with(describe(in_flight.call.signature) + " was cancelled");
}

[[gnu::noinline]] bool Session::drive_until(InFlightCall& in_flight, WaitTerms terms) {
  throw_if_failed();
  if (in_flight.call.endpoint == endpoint_.get()) {
    wait_until([&] { return in_flight.task.done(); }, terms);
  } else if (terms.stalls && !in_flight.task.done()) {
    fail_with("a rank waits for " + describe(in_flight.call.signature) +
              " from itself, which it has not sent");
    throw_if_failed();
  }
  if (in_flight.task.done() && !in_flight.completed) complete(in_flight);
  return in_flight.completed;
}

void Session::wait_until(const std::function<bool()>& is_over, const WaitTerms& terms) {
  EndpointLock* lock = endpoint_->lock.get();
  const auto time_left = [&] {
    return terms.deadline == never ? never : terms.deadline - endpoint_->now();
  };
  run_or_fail([&] {
    endpoint_->resume_ready();
    for (bool is_first = true; !is_over() && (is_first || time_left() > Seconds{});
         is_first = false) {
      if (lock != nullptr) lock->wake_finished();
      if (lock != nullptr && lock->is_wanted()) {
        lock->stand_aside(is_over, time_left());
      } else {
        // Another thread may yet send what the other ranks wait for.
        step({terms.deadline, terms.stalls && !has_other_users_});
      }
    }
  });
  throw_if_failed();
}

void Session::step(const WaitTerms& terms) {
  endpoint_->terms = terms;
  if (!endpoint_->has_ready()) endpoint_->progress(true);
  endpoint_->terms = {};
  endpoint_->resume_ready();
}

void Session::step_in_background() noexcept {
  try {
    run_or_fail([&] { step({.stalls = false, .in_background = true}); });
  } catch (...) {  // NOLINT(bugprone-empty-catch): the next use throws it
  }
}

void Session::resume_in_background() noexcept {
  try {
    run_or_fail([&] { endpoint_->resume_ready(); });
  } catch (...) {  // NOLINT(bugprone-empty-catch): the next use throws it
  }
}

void Session::finish_dropped(InFlightCall& in_flight) noexcept {
  if (endpoint_->lock && endpoint_->lock->is_inherited()) return;
  while (!in_flight.completed) {
    try {
      const Turn turn{*this};
      try {
        if (std::uncaught_exceptions() == 0 || !in_flight.call.signature.is_message()) {
          drive(in_flight, true);
        } else if (!drive_until(in_flight, {endpoint_->now() + time_to_unwind, false})) {
          fail_with(describe(in_flight.call.signature) + " was dropped because of an exception");
        }
      } catch (...) {
        fail("a call that was never waited for has failed");
      }
    } catch (const InputError&) {
      // Another thread is inside without background progress. The call cannot be left behind.
      std::this_thread::yield();
    }
  }
}

bool Session::has_work() const {
  return moving_messages_ != 0 || std::ranges::any_of(in_flight_, [](const InFlightCall* call) {
           return !call->task.done();
         });
}

[[gnu::noinline]] void Session::free_slot(const Call& call) {
  // It is looked up anew each time: another thread may complete it, and free it.
  const auto holder = [&] {
    const auto found = std::ranges::find_if(in_flight_, [&](const InFlightCall* in_flight) {
      return in_flight->call.context == call.context && in_flight->call.slot == call.slot;
    });
    return found == in_flight_.end() ? nullptr : *found;
  };
  if (holder() == nullptr) return;
  wait_until([&] { return holder() == nullptr || holder()->task.done(); }, {});
  if (InFlightCall* finished = holder()) complete(*finished);
}

Session::Successor Session::shrink() {
  constexpr const char* replaced =
      "this communicator is from before a shrink(); use the one that shrink() returned";
  if (has_successor_) throw InputError(replaced);
  endpoint_->require_shrinkable();
  if (!in_flight_.empty() || !messages_.empty())
    fail_with("shrink() was called while another call was under way");
  if (!failure_) failure_ = std::make_exception_ptr(CommunicationError(replaced));
  Survivors survivors = endpoint_->shrink();
  has_successor_ = true;
  auto next = std::make_shared<Session>(survivors.endpoint ? survivors.endpoint : endpoint_,
                                        progress_thread_ ? Progress::thread : Progress::call);
  next->splits = splits.load();
  next->world_id = world_id - 1;
  next->selector = selector;
  next->recorder = recorder;
  if (recorder != nullptr) recorder->join();
  return {std::move(next), std::move(survivors.ranks)};
}

bool Session::has_unmatched(Rank from, Tag tag) {
  bool found = false;
  run_or_fail([&] { found = endpoint_->has_unmatched(from, tag); });
  return found;
}

bool Session::uses(const CallPlan& plan) const {
  return std::ranges::find(in_flight_, &plan, &InFlightCall::plan) != in_flight_.end();
}

[[gnu::noinline]] void Session::forget(InFlightCall& in_flight) {
  if (in_flight.message_index == InFlightCall::no_message) {
    std::erase(in_flight_, &in_flight);
    return;
  }
  messages_.back()->message_index = in_flight.message_index;
  messages_[in_flight.message_index] = messages_.back();
  messages_.pop_back();
}

void Session::complete(InFlightCall& in_flight) {
  struct MarkCompleted {
    InFlightCall& call;
    ~MarkCompleted() { call.completed.store(true, std::memory_order_release); }
  } const even_if_it_throws{in_flight};
  if (in_flight.message_index == InFlightCall::no_message && in_flight_.back() == &in_flight) {
    in_flight_.pop_back();
  } else {
    forget(in_flight);
  }
  in_flight.task = {};
  endpoint_->end(in_flight.call);
  if (in_flight.on_completion) in_flight.on_completion();
}

void Session::fail_with(const std::string& reason) {
  try {
    throw CommunicationError(reason);
  } catch (const CommunicationError&) {
    fail(reason);
  }
}

[[gnu::cold, gnu::noinline]] void Session::fail(std::string_view reason) {
  if (failure_) return;
  failure_ = std::current_exception();
  if (recorder != nullptr) recorder->mark_failed();
  endpoint_->failed(reason);
  endpoint_->forget_ready();
  in_flight_.insert(in_flight_.end(), messages_.begin(), messages_.end());
  messages_.clear();
  moving_messages_ = 0;
  for (InFlightCall* in_flight : std::exchange(in_flight_, {})) {
    in_flight->task = {};
    endpoint_->end(in_flight->call);
    in_flight->completed = true;
  }
  endpoint_->forget_ready();
}

}  // namespace tutti::detail
