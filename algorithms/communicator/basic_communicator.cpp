#include <cstdlib>
#include <tutti/basic_communicator.hpp>

#include "algorithms/communicator/context.hpp"

namespace tutti {

Pending::Pending() = default;
Pending::Pending(Pending&&) noexcept = default;

Pending::Pending(std::shared_ptr<detail::Context> context, std::unique_ptr<detail::Flight> flight)
    : context_(std::move(context)), flight_(std::move(flight)) {}

Pending& Pending::operator=(Pending&& other) noexcept {
  const Pending replaced{std::move(*this)};
  context_ = std::move(other.context_);
  flight_ = std::move(other.flight_);
  return *this;
}

Pending::~Pending() {
  try {
    if (flight_ && !flight_->landed) wait();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the session keeps the error for the next call
  }
}

bool Pending::test() { return !flight_ || context_->session().drive(*flight_, false); }

void Pending::wait() {
  if (flight_) context_->session().drive(*flight_, true);
}

BasicCommunicator::BasicCommunicator(std::shared_ptr<detail::Context> context)
    : context_(std::move(context)) {}

Rank BasicCommunicator::rank() const { return context_->rank(); }
Rank BasicCommunicator::size() const { return context_->group().size(); }
const Hierarchy& BasicCommunicator::hierarchy() const { return context_->group().hierarchy(); }

[[gnu::flatten, gnu::hot]] void BasicCommunicator::run(const RawCall& call,
                                                       const Options& options) const {
  detail::Flight flight;
  context_->launch(flight, call, options);
  context_->session().drive(flight, true);
}

Pending BasicCommunicator::start(const RawCall& call, const Options& options) const {
  auto flight = std::make_unique<detail::Flight>();
  context_->launch(*flight, call, options);
  return {context_, std::move(flight)};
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
