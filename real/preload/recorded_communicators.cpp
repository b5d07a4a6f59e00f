// The MPI functions that make communicators, the one-sided ones and the neighbourhood collectives.
// MPI serves them all; they are defined here to be recorded.
#include "real/preload/recording.hpp"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own names

TUTTI_RECORD(Comm_dup, , (MPI_Comm comm, MPI_Comm* made), (comm, made), call.create(comm, *made))
TUTTI_RECORD(Comm_dup_with_info, , (MPI_Comm comm, MPI_Info info, MPI_Comm* made),
             (comm, info, made), call.create(comm, *made))
TUTTI_RECORD(Comm_split, , (MPI_Comm comm, int colour, int key, MPI_Comm* made),
             (comm, colour, key, made), call.create(comm, *made))
TUTTI_RECORD(Comm_split_type, , (MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* made),
             (comm, type, key, info, made), call.create(comm, *made))
TUTTI_RECORD(Comm_create, , (MPI_Comm comm, MPI_Group group, MPI_Comm* made), (comm, group, made),
             call.create(comm, *made))
TUTTI_RECORD(Comm_create_group, , (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* made),
             (comm, group, tag, made), call.create(*made, *made))
TUTTI_RECORD(Cart_create, ,
             (MPI_Comm comm, int count, const int* sizes, const int* periodic, int reorder,
              MPI_Comm* made),
             (comm, count, sizes, periodic, reorder, made), call.create(comm, *made))
TUTTI_RECORD(Cart_sub, , (MPI_Comm comm, const int* kept, MPI_Comm* made), (comm, kept, made),
             call.create(comm, *made))
TUTTI_RECORD(Graph_create, ,
             (MPI_Comm comm, int count, const int* index, const int* edges, int reorder,
              MPI_Comm* made),
             (comm, count, index, edges, reorder, made), call.create(comm, *made))
TUTTI_RECORD(Dist_graph_create, ,
             (MPI_Comm comm, int count, const int* from, const int* degrees, const int* to,
              const int* weights, MPI_Info info, int reorder, MPI_Comm* made),
             (comm, count, from, degrees, to, weights, info, reorder, made),
             call.create(comm, *made))
TUTTI_RECORD(Dist_graph_create_adjacent, ,
             (MPI_Comm comm, int in_count, const int* from, const int* in_weights, int out_count,
              const int* to, const int* out_weights, MPI_Info info, int reorder, MPI_Comm* made),
             (comm, in_count, from, in_weights, out_count, to, out_weights, info, reorder, made),
             call.create(comm, *made))

TUTTI_DEFINE(Comm_free, (MPI_Comm * comm)) {
  if (tutti::preload::recorder != nullptr && comm != nullptr)
    tutti::preload::forget_communicator(*comm);
  return TUTTI_PMPI(Comm_free)(comm);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and lists of parameters

#define TUTTI_UNSEEN(name, parameters, arguments) \
  TUTTI_RECORD(name, , parameters, arguments, call.unseen())

#define TUTTI_UNSEEN_BOTH(name, immediate, parameters, arguments)         \
  TUTTI_UNSEEN(name, parameters, arguments)                               \
  TUTTI_UNSEEN(immediate, (TUTTI_LIST parameters, MPI_Request * request), \
               (TUTTI_LIST arguments, request))

#define TUTTI_NEIGHBOURS(name, immediate, parameters, arguments, ...)       \
  TUTTI_RECORD(name, , parameters, arguments,                               \
               call.exchange_with_neighbours(comm, nullptr, __VA_ARGS__))   \
  TUTTI_RECORD(immediate, , (TUTTI_LIST parameters, MPI_Request * request), \
               (TUTTI_LIST arguments, request),                             \
               call.exchange_with_neighbours(comm, request, __VA_ARGS__))

// NOLINTEND(bugprone-macro-parentheses)

TUTTI_UNSEEN_BOTH(Put, Rput,
                  (const void* data, int count, MPI_Datatype type, int rank, MPI_Aint place,
                   int far_count, MPI_Datatype far_type, MPI_Win window),
                  (data, count, type, rank, place, far_count, far_type, window))
TUTTI_UNSEEN_BOTH(Get, Rget,
                  (void* data, int count, MPI_Datatype type, int rank, MPI_Aint place,
                   int far_count, MPI_Datatype far_type, MPI_Win window),
                  (data, count, type, rank, place, far_count, far_type, window))
TUTTI_UNSEEN(Accumulate,
             (const void* data, int count, MPI_Datatype type, int rank, MPI_Aint place,
              int far_count, MPI_Datatype far_type, MPI_Op op, MPI_Win window),
             (data, count, type, rank, place, far_count, far_type, op, window))
TUTTI_UNSEEN(Get_accumulate,
             (const void* data, int count, MPI_Datatype type, void* old, int old_count,
              MPI_Datatype old_type, int rank, MPI_Aint place, int far_count, MPI_Datatype far_type,
              MPI_Op op, MPI_Win window),
             (data, count, type, old, old_count, old_type, rank, place, far_count, far_type, op,
              window))
TUTTI_UNSEEN(Fetch_and_op,
             (const void* data, void* old, MPI_Datatype type, int rank, MPI_Aint place, MPI_Op op,
              MPI_Win window),
             (data, old, type, rank, place, op, window))
TUTTI_UNSEEN(Compare_and_swap,
             (const void* data, const void* expected, void* old, MPI_Datatype type, int rank,
              MPI_Aint place, MPI_Win window),
             (data, expected, old, type, rank, place, window))

TUTTI_NEIGHBOURS(Neighbor_allgather, Ineighbor_allgather,
                 (const void* from, int sent, MPI_Datatype from_type, void* to, int taken,
                  MPI_Datatype to_type, MPI_Comm comm),
                 (from, sent, from_type, to, taken, to_type, comm), {sent, from_type},
                 {taken, to_type})
TUTTI_NEIGHBOURS(Neighbor_allgatherv, Ineighbor_allgatherv,
                 (const void* from, int sent, MPI_Datatype from_type, void* to, const int* taken,
                  const int* to_places, MPI_Datatype to_type, MPI_Comm comm),
                 (from, sent, from_type, to, taken, to_places, to_type, comm), {sent, from_type},
                 {taken, to_type})
TUTTI_NEIGHBOURS(Neighbor_alltoall, Ineighbor_alltoall,
                 (const void* from, int sent, MPI_Datatype from_type, void* to, int taken,
                  MPI_Datatype to_type, MPI_Comm comm),
                 (from, sent, from_type, to, taken, to_type, comm), {sent, from_type},
                 {taken, to_type})
TUTTI_NEIGHBOURS(Neighbor_alltoallv, Ineighbor_alltoallv,
                 (const void* from, const int* sent, const int* from_places, MPI_Datatype from_type,
                  void* to, const int* taken, const int* to_places, MPI_Datatype to_type,
                  MPI_Comm comm),
                 (from, sent, from_places, from_type, to, taken, to_places, to_type, comm),
                 {sent, from_type}, {taken, to_type})
TUTTI_NEIGHBOURS(Neighbor_alltoallw, Ineighbor_alltoallw,
                 (const void* from, const int* sent, const MPI_Aint* from_places,
                  const MPI_Datatype* from_types, void* to, const int* taken,
                  const MPI_Aint* to_places, const MPI_Datatype* to_types, MPI_Comm comm),
                 (from, sent, from_places, from_types, to, taken, to_places, to_types, comm),
                 {sent, from_types}, {taken, to_types})

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
