// One rank's side of a job: its endpoint, and the calls under way on all its communicators.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <tutti/algorithm.hpp>
#include <vector>

#include "algorithms/core/endpoint.hpp"
#include "algorithms/core/layout.hpp"

namespace tutti::selection {
class Tuning;
}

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

/// One call, from its start until it has landed.
struct Flight {
  Call call;
  Buffer data;
  Buffer input;
  std::vector<std::size_t> offsets;
  const Plan* plan = nullptr;  ///< its context keeps it; counting references would cost two fences
  /// For `average`: the result, and what to divide it by.
  Slice to_divide;
  Rank divisor = 1;
  /// Runs once the task is done, to hand results to the caller.
  std::function<void()> on_landing;
  Task task;
  bool landed = false;
};

class Session {
 public:
  explicit Session(std::shared_ptr<Endpoint> endpoint) : endpoint_(std::move(endpoint)) {}

  Endpoint& endpoint() const { return *endpoint_; }

  /// Starts the flight's task. The flight must stay where it is until it has landed.
  void launch(Flight& flight);

  /// Drives all flights until this one lands or, without `wait`, as far as they go at once.
  /// The first error ends every flight, and is thrown by every later use.
  bool drive(Flight& flight, bool wait);

  /// Lands any earlier flight that holds the slot which `call` needs.
  void free_slot(const Call& call);

  bool uses(const Plan& plan) const;
  bool idle() const { return flights_.empty(); }

  void throw_if_failed() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  /// No communicator of this rank has this context id or a higher one.
  std::uint32_t unused_context = 1;
  /// What `auto` follows, or null.
  std::shared_ptr<const selection::Tuning> tuning;

 private:
  void land(Flight& flight);
  void fail(std::string_view reason);

  std::shared_ptr<Endpoint> endpoint_;
  std::vector<Flight*> flights_;
  std::exception_ptr failure_;
};

}  // namespace tutti::detail
