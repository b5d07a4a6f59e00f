// All that happened in one run, and in which order within each rank.
#pragma once

#include <deque>

#include "algorithms/runtime/operation.hpp"
#include "verify/symbolic/fault.hpp"

namespace tutti::verify {

/// Strand r is the first of rank r.
using StrandId = std::uint32_t;

/// A point on a strand. One clock counts the events of all ranks, from 1.
struct Moment {
  StrandId strand = 0;
  std::uint32_t time = 0;

  explicit operator bool() const { return time != 0; }
};

struct Strand {
  Rank rank = 0;
  Moment forked{};  ///< both on its parent
  Moment joined{};
  std::vector<Moment> known{};  ///< through events: the latest of each other strand
  std::uint64_t digest = 0;     ///< of its operations
};

/// A strand sets an event, and others see that.
struct Signal {
  Moment set{};
  std::vector<Moment> known{};
  std::vector<Moment> seen{};
};

/// Where a copy or a combine reads.
struct Source {
  EntryId entry = no_entry;
  const void* storage = nullptr;
  std::size_t offset = 0;
};

/// One posted operation.
struct TraceEntry {
  detail::Operation::Kind kind{};
  std::uint16_t lane = 0;
  std::int16_t adapter = -1;  ///< as given to Channel::via
  Rank peer = -1;
  EntryId partner = no_entry;  ///< the other end of its message
  const char* buffer = "";
  const void* storage = nullptr;  ///< tells buffers of one name apart
  std::size_t offset = 0;
  std::size_t count = 0;
  std::source_location site{};
  const detail::Origin* origin = nullptr;
  Moment posted{};
  Moment awaited{};

  bool sends() const {
    return kind == detail::Operation::Kind::send || kind == detail::Operation::Kind::send_word;
  }
};

class Trace {
 public:
  explicit Trace(Rank ranks);

  Moment tick(StrandId strand) { return {strand, ++clock_}; }
  StrandId fork(StrandId parent);
  void join(StrandId child);
  std::uint32_t set_event(StrandId strand);
  void see_event(std::uint32_t id, StrandId strand);

  /// Whether program order, forks, joins and events put `moment` before what `strand` does next.
  bool is_before(Moment moment, StrandId strand) const;

  Rank ranks() const { return ranks_; }
  Rank rank_of(EntryId entry) const { return strands[entries[entry].posted.strand].rank; }

  /// `send data[0,4) to rank 2`, and `ring.cpp:17`.
  std::string action_of(EntryId entry) const;
  std::string site_of(EntryId entry) const;

  std::deque<TraceEntry> entries;
  std::vector<Strand> strands;
  std::vector<Signal> signals;
  std::vector<Source> sources;                  ///< by ascending operation
  std::vector<std::pair<EntryId, Word>> words;  ///< that were received

 private:
  bool precedes(Moment moment, Moment other) const;

  Rank ranks_;
  std::uint32_t clock_ = 0;
};

}  // namespace tutti::verify
