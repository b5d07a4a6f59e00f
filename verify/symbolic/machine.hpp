// What operations mean: how messages match, and what they and local operations do to memory.
// When things happen is up to the Execution.
#pragma once

#include <functional>
#include <list>

#include "verify/symbolic/memory.hpp"

namespace tutti::verify {

/// Every function throws a Fault when an algorithm breaks a rule.
class Machine {
 public:
  using Operation = detail::Operation;

  /// `finish` is told of each operation that has done its work.
  Machine(Trace& trace, Terms& terms, std::function<void(Operation&)> finish);

  static StepId step_of(const Operation& operation) {
    return static_cast<StepId>(operation.progress);
  }

  /// A `buffered` send finishes without waiting for its receive.
  void post(Operation& operation, StrandId strand, bool buffered);

  /// A send or a receive that has found no partner. A buffered send has no operation any more.
  struct Message {
    StepId step = no_step;
    Operation* operation = nullptr;
    Runs payload{};
    Word word = 0;
  };
  /// In the order of posting.
  std::vector<const Message*> unmatched() const;

 private:
  struct Queue {
    std::list<Message> waiting;  // all sends or all receives
    StepId last_send = no_step;
    StepId last_receive = no_step;
  };

  StepId record(Operation& operation, StrandId strand);
  Memory& memory_of(Slice slice, StepId step) const;
  Runs read(Slice slice, StepId step) const;
  void claim(Slice slice, StepId step) const;
  void apply_local(Operation& operation);
  Queue& enter_queue(StepId step);
  void deliver(const Message& send, const Message& receive);

  Trace* trace_;
  Terms* terms_;
  std::function<void(Operation&)> finish_;
  std::size_t max_steps_;
  std::unordered_map<std::uint64_t, Queue> queues_;
};

}  // namespace tutti::verify
