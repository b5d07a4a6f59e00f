// MPI's collectives as tutti's.
#pragma once

#include <mpi.h>

#include <optional>
#include <tutti/basic_communicator.hpp>

namespace tutti::preload {

/// tutti's communicator over the ranks of one of MPI's.
struct Counterpart : BasicCommunicator {
  bool may_have_gpus = false;  ///< on any of its ranks
};

using Ranks = const Counterpart&;
using Numbers = std::vector<MPI_Count>;

/// MPI's return code for a call that tutti served, or nullopt to forward the call to MPI. All ranks
/// must decide alike, unless the arguments are invalid, which MPI then reports in its own way.
using Outcome = std::optional<int>;

/// One side of a call: `count` items, or that many for each rank, or `counts` at `displacements`.
struct Side {
  const void* items;
  MPI_Count count;
  MPI_Datatype type;
  Numbers counts{};
  Numbers displacements{};
};

template <class Number>
Numbers widened(Ranks ranks, const Number* each) {
  return each != nullptr ? Numbers(each, each + ranks.size()) : Numbers{};
}

/// A side that is in place has no counts to read.
template <class Count, class Place>
Side in_blocks(Ranks ranks, const void* items, const Count* counts, const Place* places,
               MPI_Datatype type) {
  if (items == MPI_IN_PLACE || counts == nullptr || places == nullptr) return {items, -1, type};
  return {items, 0, type, widened(ranks, counts), widened(ranks, places)};
}

/// Whether a side of any rank lies in GPU memory. All ranks call it together, with the sides that
/// they use, once they have found those valid. Call it only if the ranks `may_have_gpus`.
bool any_rank_uses_gpu(Ranks ranks, std::initializer_list<Side> sides);

Outcome serve_barrier(Ranks ranks);
Outcome serve_broadcast(Ranks ranks, const Side& side, int root);
Outcome serve_gather(Ranks ranks, const Side& from, const Side& to, int root);
Outcome serve_scatter(Ranks ranks, const Side& from, const Side& to, int root);
/// Allgather or alltoall.
Outcome serve_exchange(Ranks ranks, Collective collective, const Side& from, const Side& to);

struct ReductionCall {
  Collective collective;
  const void* input;
  void* output;
  MPI_Count count;  ///< for reduce-scatter, of one block
  MPI_Datatype type;
  MPI_Op op;
  int root = 0;
  Numbers counts{};  ///< in place of `count`
};

Outcome serve_reduction(Ranks ranks, const ReductionCall& call);

}  // namespace tutti::preload
