// What an algorithm does on every rank, as moves of whole chunks and what each must wait for.
#pragma once

#include <map>

#include "algorithms/collectives/msccl/schedule.hpp"

namespace tutti::msccl {

struct Transcript {
  using MoveId = std::uint32_t;

  /// What one rank does in a move.
  struct End {
    Rank rank = 0;
    Chunk chunk{};
    std::vector<MoveId> needs{};    ///< earlier moves of this rank that use the same chunks
    std::vector<MoveId> follows{};  ///< moves whose arrival the algorithm awaited just before
  };

  /// A message or, if both ends are on one rank, a copy. Only `to` then has dependencies.
  struct Move {
    bool is_local() const { return from.rank == to.rank; }

    End from;
    End to;
    std::size_t chunks = 0;
    bool combines = false;  ///< with what `to` holds
    unsigned lane = 0;
    std::uint16_t adapter = 0;  ///< as in an Operation
  };

  Collective collective = Collective::allreduce;
  std::size_t chunks = 0;
  std::vector<std::size_t> scratch_chunks{};  ///< by rank
  std::vector<Move> moves{};
  std::vector<MoveId> order{};  ///< each move comes after all that it waits for
};

/// What a rank sends to another by one adapter.
struct PathTraffic {
  double messages = 0;
  double elements = 0;
};
using TrafficByPath = std::map<std::tuple<Rank, Rank, unsigned>, PathTraffic>;

/// These run the algorithm with one element for each chunk. They throw InputError if what it does
/// depends on timing, or is nothing that MSCCL can do. They return nothing past `max_moves` on a
/// rank.
std::optional<Transcript> transcribe(const Choice& choice, const Shape& shape,
                                     std::size_t max_moves);
std::optional<TrafficByPath> traffic_by_path(const Choice& choice, const Shape& shape,
                                             std::size_t max_moves);

}  // namespace tutti::msccl
