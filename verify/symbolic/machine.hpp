// What operations mean: how messages match, and what they and local operations do to memory.
// When things happen is up to the Execution.
#pragma once

#include <functional>
#include <list>

#include "verify/symbolic/memory.hpp"

namespace tutti::verify {

/// The most operations that one run records. It bounds the memory that a proof takes.
std::size_t max_operations_on(std::size_t ranks);

/// Thrown by a run that reaches that limit.
struct TooManyOperations {};

/// Every function throws a Fault when an algorithm breaks a rule.
class Machine {
 public:
  using Operation = detail::Operation;

  /// `finish` is called for each operation that has done its work.
  Machine(Trace& trace, Terms& terms, std::function<void(Operation&)> finish);

  static EntryId entry_of(const Operation& operation) {
    return static_cast<EntryId>(operation.progress);
  }

  /// A `buffered` send finishes without waiting for its receive.
  void post(Operation& operation, StrandId strand, bool buffered);

  /// A send or a receive that has found no partner. A buffered send has no operation any more.
  struct Message {
    EntryId entry = no_entry;
    Operation* operation = nullptr;
    Intervals payload{};
    Word word = 0;
  };
  /// In the order of posting.
  std::vector<const Message*> unmatched() const;

 private:
  struct Queue {
    std::list<Message> waiting;  // all sends or all receives
    EntryId last_send = no_entry;
    EntryId last_receive = no_entry;
  };

  EntryId record(Operation& operation, StrandId strand);
  Memory& memory_of(Slice slice, EntryId entry) const;
  Intervals read(Slice slice, EntryId entry) const;
  void claim(Slice slice, EntryId entry) const;
  Intervals read_message(const Operation& operation) const;
  void claim_message(const Operation& receive) const;
  void store_message(const Operation& receive, const Intervals& content) const;
  void apply_local(Operation& operation);
  Queue& enter_queue(EntryId entry);
  void deliver(const Message& send, const Message& receive);

  Trace* trace_;
  Terms* terms_;
  std::function<void(Operation&)> finish_;
  std::size_t max_entries_;
  std::unordered_map<std::uint64_t, Queue> queues_;
};

}  // namespace tutti::verify
