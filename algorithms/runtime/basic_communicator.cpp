#include <cstdlib>
#include <tutti/basic_communicator.hpp>

#include "algorithms/runtime/context.hpp"

namespace tutti {

Pending::Pending() = default;
Pending::Pending(Pending&&) noexcept = default;

Pending::Pending(std::shared_ptr<detail::Context> context,
                 std::unique_ptr<detail::InFlightCall> in_flight)
    : context_(std::move(context)), in_flight_(std::move(in_flight)) {}

Pending& Pending::operator=(Pending&& other) noexcept {
  const Pending replaced{std::move(*this)};
  context_ = std::move(other.context_);
  in_flight_ = std::move(other.in_flight_);
  return *this;
}

Pending::~Pending() {
  try {
    if (in_flight_ && !in_flight_->completed) wait();
  } catch (...) {
    context_->session().fail("a call that was never waited for has failed");
  }
}

bool Pending::test() { return !in_flight_ || context_->session().drive(*in_flight_, false); }

void Pending::wait() {
  if (in_flight_) context_->session().drive(*in_flight_, true);
}

BasicCommunicator::BasicCommunicator(std::shared_ptr<detail::Context> context)
    : context_(std::move(context)) {}

Rank BasicCommunicator::rank() const { return context_->rank(); }
Rank BasicCommunicator::size() const { return context_->group().size(); }
const Hierarchy& BasicCommunicator::hierarchy() const { return context_->group().hierarchy(); }

[[gnu::flatten, gnu::hot]] void BasicCommunicator::run(const RawCall& call,
                                                       const Options& options) const {
  detail::InFlightCall in_flight;
  context_->launch(in_flight, call, options);
  context_->session().drive(in_flight, true);
}

Pending BasicCommunicator::start(const RawCall& call, const Options& options) const {
  auto in_flight = std::make_unique<detail::InFlightCall>();
  context_->launch(*in_flight, call, options);
  return {context_, std::move(in_flight)};
}

BasicCommunicator::Explanation BasicCommunicator::explain(const RawCall& call,
                                                          const Options& options) const {
  const detail::Plan& plan = context_->plan_for(call, options);
  return {plan.choice.text(), plan.reason};
}

Seconds BasicCommunicator::now() const { return context_->session().endpoint().now(); }

void BasicCommunicator::compute(Seconds time) const {
  context_->session().endpoint().compute(time);
}

void BasicCommunicator::log(std::string_view line) const {
  context_->session().endpoint().log(line);
}

void BasicCommunicator::abort(int status, std::string_view reason) const {
  context_->session().endpoint().abort(status, reason);
  std::_Exit(status);
}

}  // namespace tutti
