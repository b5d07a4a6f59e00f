#include <cstdlib>
#include <tutti/basic_communicator.hpp>

#include "algorithms/runtime/recorded_call.hpp"

namespace tutti {
namespace {

/// A longer timeout counts as none, because a clock would round such a deadline too coarsely.
constexpr Seconds max_time_limit{1e7};

template <class Drive>
bool recorded_wait(const detail::Context& context, detail::InFlightCall& in_flight,
                   const Drive& drive) {
  const detail::RecordedCall record{context};
  const bool done = drive();
  record.waited_for(in_flight);
  return done;
}

[[gnu::noinline]] void run_and_record(detail::Context& context, const RawCall& call,
                                      const Options& options) {
  detail::RecordedCall record{context};
  const detail::Turn turn = context.take_turn();
  context.run(call, options);
  record.describe(call);
  record.finished();
}

}  // namespace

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
  if (!in_flight_) return;
  recorded_wait(*context_, *in_flight_, [this] {
    if (!in_flight_->completed) context_->session().finish_dropped(*in_flight_);
    return true;
  });
}

bool Pending::test() {
  if (!in_flight_) return true;
  return recorded_wait(*context_, *in_flight_, [this] {
    const detail::Turn turn{context_->session()};
    return context_->session().drive(*in_flight_, false);
  });
}

void Pending::wait() {
  if (!in_flight_) return;
  recorded_wait(*context_, *in_flight_, [this] {
    const detail::Turn turn{context_->session()};
    return context_->session().drive(*in_flight_, true);
  });
}

bool Pending::wait_for(Seconds time) {
  if (!in_flight_ || !(time > Seconds{})) return test();
  detail::Session& session = context_->session();
  const Seconds deadline = time > max_time_limit ? detail::never : session.endpoint().now() + time;
  return recorded_wait(*context_, *in_flight_, [&] {
    const detail::Turn turn{session};
    return session.drive_until(*in_flight_,
                               {.deadline = deadline, .stalls = deadline == detail::never});
  });
}

bool Pending::wait_unless(const std::function<bool()>& interrupted) {
  if (!in_flight_) return true;
  detail::Session& session = context_->session();
  const bool done = recorded_wait(*context_, *in_flight_, [&] {
    do {
      const detail::Turn turn{session};
      if (session.drive_until(*in_flight_,
                              {.deadline = session.endpoint().now() + detail::time_between_asks}))
        return true;
    } while (!interrupted());
    return false;
  });
  return done || test();  // which also tells the other ranks that this one no longer stalls
}

void Pending::cancel() {
  if (!in_flight_ || in_flight_->completed) return;
  detail::Session& session = context_->session();
  const detail::Turn turn{session};
  session.cancel(*in_flight_);
}

BasicCommunicator::BasicCommunicator(std::shared_ptr<detail::Context> context)
    : context_(std::move(context)) {}

Rank BasicCommunicator::rank() const { return context_->rank(); }
Rank BasicCommunicator::size() const { return context_->group().size(); }
const Hierarchy& BasicCommunicator::hierarchy() const { return context_->group().hierarchy(); }

[[gnu::flatten, gnu::hot]] void BasicCommunicator::run(const RawCall& call,
                                                       const Options& options) const {
  if (context_->recorded) [[unlikely]]
    return run_and_record(*context_, call, options);
  const detail::Turn turn = context_->take_turn();
  context_->run(call, options);
}

Pending BasicCommunicator::start(const RawCall& call, const Options& options) const {
  detail::RecordedCall record{*context_};
  const detail::Turn turn = context_->take_turn();
  auto in_flight = std::make_unique<detail::InFlightCall>();
  context_->launch(*in_flight, call, options);
  record.describe(call);
  record.started(*in_flight);
  return {context_, std::move(in_flight)};
}

BasicCommunicator::Explanation BasicCommunicator::explain(const RawCall& call,
                                                          const Options& options) const {
  const detail::Turn turn = context_->take_turn();
  const detail::CallPlan& plan = context_->plan_for(call, options);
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
