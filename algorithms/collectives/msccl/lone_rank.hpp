// The operations of one rank, found by running it with no peers: each operation ends at once.
#pragma once

#include "algorithms/collectives/msccl/schedule.hpp"
#include "algorithms/runtime/operation.hpp"

namespace tutti::msccl {

struct Posted {
  /// Consecutive elements of a buffer. All of a rank's scratch counts as one buffer.
  struct Range {
    Chunk first;
    std::size_t count = 0;
  };

  bool sends() const { return kind == detail::Operation::Kind::send; }
  bool is_local() const { return peer < 0; }

  detail::Operation::Kind kind{};
  Rank peer = -1;
  unsigned lane = 0;
  std::uint16_t adapter = 0;
  std::vector<Range> data{};
  Chunk left{};
  Chunk right{};
  std::vector<std::uint32_t> after{};  ///< the operations that its strand awaited last
};

struct LoneRank {
  std::vector<Posted> operations;  ///< in an order in which they could happen
  std::size_t scratch = 0;
};

/// Leaves out what moves no element. Returns nothing if more than `max_operations` remain. Throws
/// InputError if the algorithm looks at timing, or has switches do work.
std::optional<LoneRank> run_lone_rank(const Choice& choice, const Shape& shape, Rank rank,
                                      std::size_t max_operations);

}  // namespace tutti::msccl
