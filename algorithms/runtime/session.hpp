// One rank's side of a job: its endpoint, and the calls under way on all its communicators.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <tutti/algorithm.hpp>
#include <vector>

#include "algorithms/runtime/endpoint.hpp"
#include "algorithms/runtime/layout.hpp"
#include "algorithms/runtime/selector.hpp"

namespace tutti::detail {

/// An algorithm that was checked against a shape.
struct Plan {
  Shape shape;
  std::string requested;
  Choice choice;
  std::string reason;
  std::uint32_t digest = 0;
  bool reduces = false;
  /// With equal blocks, and no slices yet.
  Arguments arguments{};
  Extents extents{};
};

/// One call, from its start until it has completed.
struct InFlightCall {
  Call call;
  Buffer data;
  Buffer input;
  std::vector<std::size_t> offsets;
  const Plan* plan = nullptr;  ///< its context keeps it; counting references would cost two fences
  /// For `average`: the result, and what to divide it by.
  Slice to_divide;
  Rank divisor = 1;
  /// Runs once the task is done, to hand results to the caller.
  std::function<void()> on_completion;
  Task task;
  bool completed = false;
};

class Session {
 public:
  explicit Session(std::shared_ptr<Endpoint> endpoint) : endpoint_(std::move(endpoint)) {}

  Endpoint& endpoint() const { return *endpoint_; }

  /// Starts the call's task. The call must stay where it is until it has completed.
  void launch(InFlightCall& in_flight);

  /// Drives all calls until this one completes or, without `wait`, as far as they go at once.
  /// The first error ends every call in flight, and is thrown by every later use.
  bool drive(InFlightCall& in_flight, bool wait);

  /// Completes any earlier call that holds the slot which `call` needs.
  void free_slot(const Call& call);

  /// Ends every call in flight with the exception that is being handled, unless one has already.
  void fail(std::string_view reason);

  bool uses(const Plan& plan) const;
  bool idle() const { return in_flight_.empty(); }

  void throw_if_failed() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  /// No communicator of this rank has this context id or a higher one.
  std::uint32_t unused_context = 1;
  /// What `auto` follows, or null.
  std::shared_ptr<const selection::Tuning> tuning;

 private:
  void complete(InFlightCall& in_flight);

  std::shared_ptr<Endpoint> endpoint_;
  std::vector<InFlightCall*> in_flight_;
  std::exception_ptr failure_;
};

}  // namespace tutti::detail
