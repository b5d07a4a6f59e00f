#include "algorithms/communicator/session.hpp"

#include <algorithm>

#include "algorithms/core/payload.hpp"
#include "algorithms/operators/kernels.hpp"

namespace tutti::detail {

void Session::launch(Flight& flight) {
  throw_if_failed();
  flights_.push_back(&flight);
  try {
    endpoint_->begin(flight.call);
    flight.task.start();
  } catch (const std::exception& error) {
    fail(error.what());
    throw;
  } catch (...) {
    fail("an operator threw an exception");
    throw;
  }
}

bool Session::drive(Flight& flight, bool wait) {
  throw_if_failed();
  if (flight.landed) return true;
  try {
    if (endpoint_->has_ready()) endpoint_->resume_ready();
    for (bool again = true; again && !flight.task.done(); again = wait) {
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
  if (flight.task.done()) land(flight);
  return flight.landed;
}

[[gnu::noinline]] void Session::free_slot(const Call& call) {
  const auto holder = std::ranges::find_if(flights_, [&](const Flight* flight) {
    return flight->call.context == call.context && flight->call.slot == call.slot;
  });
  if (holder != flights_.end()) drive(**holder, true);
}

bool Session::uses(const Plan& plan) const {
  return std::ranges::find(flights_, &plan, &Flight::plan) != flights_.end();
}

void Session::land(Flight& flight) {
  if (flights_.back() == &flight) {
    flights_.pop_back();
  } else {
    std::erase(flights_, &flight);
  }
  flight.landed = true;
  flight.task = {};
  endpoint_->end(flight.call);
  if (flight.divisor > 1) {
    const Element& element = flight.call.element;
    divide(element.type, address_of(flight.to_divide, element), flight.to_divide.count,
           flight.divisor);
  }
  if (flight.on_landing) flight.on_landing();
}

[[gnu::cold, gnu::noinline]] void Session::fail(std::string_view reason) {
  failure_ = std::current_exception();
  endpoint_->failed(reason);
  endpoint_->forget_ready();
  for (Flight* flight : std::exchange(flights_, {})) {
    flight->task = {};
    flight->landed = true;
    endpoint_->end(flight->call);
  }
  endpoint_->forget_ready();
}

}  // namespace tutti::detail
