// A whole job in one thread, with no buffering: a send ends only when its receive takes it.
#pragma once

#include <memory>
#include <tutti/algorithm.hpp>
#include <tutti/basic_communicator.hpp>
#include <vector>

#include "tests/support/reference.hpp"

namespace tutti::test {

/// Start a call on every rank, then wait for each: waiting on one rank drives them all. A deadlock
/// is a CommunicationError that says who waits for whom.
class MemoryJob {
 public:
  /// With a seed other than 0, messages that are ready are delivered in a random order.
  explicit MemoryJob(Hierarchy hierarchy, std::uint64_t seed = 0);

  Rank size() const { return group_->size(); }
  const Group& group() const { return *group_; }
  const BasicCommunicator& operator[](Rank rank) const { return ranks_.at(rank); }

  /// Makes the call on all ranks, and says what is wrong: nothing, if all is well.
  std::string check(const Check& what) const;

  /// Delivers messages until no started call can go on.
  void settle() const;

  /// What was delivered since this was last asked. A control word is a message of eight bytes.
  Cost take_traffic() const;

 private:
  class Exchange;
  class Port;

  std::shared_ptr<const Group> group_;
  std::shared_ptr<Exchange> exchange_;
  std::vector<BasicCommunicator> ranks_;
};

}  // namespace tutti::test
