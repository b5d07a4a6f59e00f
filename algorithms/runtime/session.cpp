#include "algorithms/runtime/session.hpp"

#include <algorithm>

#include "algorithms/runtime/operators/kernels.hpp"
#include "algorithms/runtime/payload.hpp"

namespace tutti::detail {

void Session::launch(InFlightCall& in_flight) {
  throw_if_failed();
  in_flight_.push_back(&in_flight);
  try {
    endpoint_->begin(in_flight.call);
    in_flight.task.start();
  } catch (const std::exception& error) {
    fail(error.what());
    throw;
  } catch (...) {
    fail("an operator threw an exception");
    throw;
  }
}

bool Session::drive(InFlightCall& in_flight, bool wait) {
  throw_if_failed();
  if (in_flight.completed) return true;
  try {
    if (endpoint_->has_ready()) endpoint_->resume_ready();
    for (bool again = true; again && !in_flight.task.done(); again = wait) {
      endpoint_->progress(wait);
      endpoint_->resume_ready();
    }
  } catch (const std::exception& error) {
    fail(error.what());
    throw;
  } catch (...) {
    fail("an operator threw an exception");
    throw;
  }
  if (in_flight.task.done()) complete(in_flight);
  return in_flight.completed;
}

[[gnu::noinline]] void Session::free_slot(const Call& call) {
  const auto holder = std::ranges::find_if(in_flight_, [&](const InFlightCall* in_flight) {
    return in_flight->call.context == call.context && in_flight->call.slot == call.slot;
  });
  if (holder != in_flight_.end()) drive(**holder, true);
}

bool Session::uses(const Plan& plan) const {
  return std::ranges::find(in_flight_, &plan, &InFlightCall::plan) != in_flight_.end();
}

void Session::complete(InFlightCall& in_flight) {
  if (in_flight_.back() == &in_flight) {
    in_flight_.pop_back();
  } else {
    std::erase(in_flight_, &in_flight);
  }
  in_flight.completed = true;
  in_flight.task = {};
  endpoint_->end(in_flight.call);
  if (in_flight.divisor > 1) {
    const Element& element = in_flight.call.element;
    divide(element.type, address_of(in_flight.to_divide, element), in_flight.to_divide.count,
           in_flight.divisor);
  }
  if (in_flight.on_completion) in_flight.on_completion();
}

[[gnu::cold, gnu::noinline]] void Session::fail(std::string_view reason) {
  if (failure_) return;
  failure_ = std::current_exception();
  endpoint_->failed(reason);
  endpoint_->forget_ready();
  for (InFlightCall* in_flight : std::exchange(in_flight_, {})) {
    in_flight->task = {};
    in_flight->completed = true;
    endpoint_->end(in_flight->call);
  }
  endpoint_->forget_ready();
}

}  // namespace tutti::detail
