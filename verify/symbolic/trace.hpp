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
};

/// One operation.
struct Step {
  detail::Operation::Kind kind{};
  std::uint16_t lane = 0;
  Rank peer = -1;
  StepId partner = no_step;  ///< the other end of its message
  const char* buffer = "";
  std::size_t offset = 0;
  std::size_t count = 0;
  std::source_location site{};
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

  /// Whether program order, forks and joins put `moment` before what `strand` does next.
  bool is_before(Moment moment, StrandId strand) const;

  Rank ranks() const { return ranks_; }
  Rank rank_of(StepId step) const { return strands[steps[step].posted.strand].rank; }

  /// `send data[0,4) to rank 2`, and `ring.cpp:17`.
  std::string action_of(StepId step) const;
  std::string site_of(StepId step) const;

  std::deque<Step> steps;
  std::vector<Strand> strands;

 private:
  Rank ranks_;
  std::uint32_t clock_ = 0;
};

}  // namespace tutti::verify
