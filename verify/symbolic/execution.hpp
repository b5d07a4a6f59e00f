// One run of a whole job on symbolic endpoints.
#pragma once

#include <memory>

#include "verify/symbolic/machine.hpp"
#include "verify/symbolic/schedule.hpp"

namespace tutti::verify {

/// Without a schedule no send is buffered. With one, ranks go as far as they can without deciding
/// anything, and only then does one wait_any return, so few schedules cover all that can be seen.
class Execution {
 public:
  Execution(const Group& world, const Element& element, Terms& terms, TimingSchedule* schedule);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution();

  /// An unwritten buffer that lasts as long as the execution.
  Slice add_buffer(const char* name, std::size_t count);
  static Memory& memory_of(Slice slice) { return *static_cast<Memory*>(slice.buffer->state); }

  /// Runs each rank's task to its end. Throws Fault or NeedsSchedule.
  void run(const std::function<Task(Channel)>& program);

  const Trace& trace() const { return trace_; }

 private:
  class Port;
  using Operation = detail::Operation;

  void finish(Operation& operation);
  void wake(Port& port);
  void settle();
  bool decide_a_wait();
  bool answer_a_test();
  void check_end() const;
  [[noreturn]] void throw_stuck() const;

  TimingSchedule* schedule_;
  Trace trace_;
  Machine machine_;
  std::deque<detail::Buffer> buffers_;
  std::deque<Memory> memories_;
  std::exception_ptr failure_;
  std::vector<std::unique_ptr<Port>> ports_;
  std::deque<Port*> awake_;
};

}  // namespace tutti::verify
