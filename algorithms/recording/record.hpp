// What is kept of a rank's calls. A call is one or more records with the same function and times.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <tutti/slice.hpp>
#include <utility>
#include <vector>

#include "algorithms/recording/functions.hpp"

namespace tutti::recording {

/// Nanoseconds.
using Time = std::int64_t;

struct Record {
  /// With a request, `send` starts its message, but `recv` and `collective` are the completions,
  /// because a receive learns its sender and size only then. OTF2's events are the same.
  enum class Kind : std::uint8_t {
    call,  ///< with no traffic
    begin,
    end,  ///< a rank that lacks it was cut short
    send,
    send_completed,
    recv_started,
    recv,
    collective_started,
    collective,
    cancelled,
    block,  ///< what an uneven alltoall exchanges with `peer`; it comes before the call's start
  };

  Time start = 0;
  Time end = 0;
  std::uint64_t sent = 0;  ///< bytes, as in the buffers of an MPI call that is not in place
  std::uint64_t received = 0;
  Rank peer = 0;  ///< or the root, in the communicator
  std::int32_t tag = 0;
  std::uint32_t communicator = 0;
  std::uint32_t request = 0;  ///< 0 if the call blocks
  Function function{};
  Kind kind = Kind::call;
  Collective collective = Collective::barrier;
  bool is_uneven = false;    ///< the collective has per-rank counts
  bool has_objects = false;  ///< its elements vary in size, so ranks count different bytes
  bool continues = false;    ///< it belongs to the call of the record before it
};

/// `whole` is the bytes of the vector, and `own` those of this rank's block, for the collectives
/// that have blocks.
constexpr Record collective_record(Collective collective, std::uint64_t whole, std::uint64_t own,
                                   Rank rank, Rank root) {
  using enum Collective;
  Record record{.sent = whole,
                .received = whole,
                .peer = root,
                .kind = Record::Kind::collective,
                .collective = collective};
  if (collective == allgather || collective == gather) record.sent = own;
  if (collective == scatter || collective == reduce_scatter) record.received = own;
  if (rank != root && (collective == reduce || collective == gather)) record.received = 0;
  if (rank != root && (collective == broadcast || collective == scatter)) record.sent = 0;
  if (rank == root && collective == broadcast) record.received = 0;
  return record;
}

/// What the records of a whole job refer to.
struct Definitions {
  std::vector<std::string> hosts;            ///< by rank
  std::vector<std::vector<Rank>> groups;     ///< each list of members once
  std::vector<std::uint32_t> communicators;  ///< the group of each

  const std::vector<Rank>& members_of(std::uint32_t communicator) const {
    return groups[communicators[communicator]];
  }
};

/// Takes the records of one call.
using CallSink = std::function<void(std::span<const Record>)>;

}  // namespace tutti::recording
