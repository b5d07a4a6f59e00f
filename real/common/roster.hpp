// What the ranks of a job know of each other.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "algorithms/runtime/operation.hpp"

namespace tutti::real {

/// Where a rank is, and how to reach it.
struct PeerInfo {
  std::string host{};
  std::string machine{};   ///< equal for ranks that share a kernel and a network namespace
  std::string location{};  ///< as Hierarchy::from_locations takes it
  std::map<std::string, std::string> addresses{};  ///< by transport
  bool serves = false;                             ///< the rendezvous runs in this rank's process
  std::uint32_t megabits = 0;                      ///< the speed of its interface, if that is known
  std::string cluster{};  ///< a digest of its TUTTI_CLUSTER, why it cannot read it, or nothing
  int process = 0;        ///< its id on that machine
};

/// A call as one rank made it.
struct CallRecord {
  std::uint32_t context = 0;
  detail::Signature signature{};

  bool is_same_call(const CallRecord& other) const {
    return context == other.context && signature.sequence == other.signature.sequence &&
           !signature.is_message() && !other.signature.is_message();
  }
};

struct Roster {
  Rank rank = 0;          ///< not sent: a rank fills it in from its assignment
  std::string session{};  ///< random, for this run of the job
  std::vector<PeerInfo> peers{};
};

/// `rank 2 on node17`.
std::string name_rank(Rank rank, const PeerInfo& info);

}  // namespace tutti::real
