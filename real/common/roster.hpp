// What the ranks of a job know of each other.
#pragma once

#include <algorithm>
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
  /// By transport, and then by adapter.
  std::map<std::string, std::vector<std::string>> addresses{};
  bool serves = false;                    ///< the rendezvous runs in this rank's process
  std::vector<std::uint32_t> megabits{};  ///< the speed of each adapter, or 0 if it is not known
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

/// The ranks that are in the job. They keep the numbers that they have in the roster.
struct View {
  std::uint32_t epoch = 0;  ///< how often the job has shrunk
  Rank decider = -1;        ///< the rank that had taken over the rendezvous by then, if one had
  std::vector<Rank> ranks{};
  std::vector<Rank> ended{};  ///< ranks outside the view that are known to have ended

  static View of_all(Rank size);
  bool holds(Rank rank) const { return std::ranges::binary_search(ranks, rank); }
  /// Whether this is a valid view of a job of `size` ranks that holds `member`.
  bool fits(Rank member, std::ptrdiff_t size) const;
  /// The numbers that these ranks have in the view's communicator.
  std::vector<Rank> places_of(std::span<const Rank> some) const;
  bool is_newer_than(const View& other) const {
    return std::pair{epoch, decider} > std::pair{other.epoch, other.decider};
  }
};

/// `rank 2 on node17`.
std::string name_rank(Rank rank, const PeerInfo& info);

/// `WHO aborted the job with status 7: REASON`.
std::string describe_abort(std::string_view who, int status, std::string_view reason);

}  // namespace tutti::real
