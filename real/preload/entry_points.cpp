// MPI's blocking collectives. Each is also defined under its PMPI_ name, which Fortran's bindings
// call, and from MPI 4 on in its large-count form: ranks may use different ones for the same call.
#include "real/preload/collectives.hpp"
#include "real/preload/dispatch.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and lists of parameters

#define TUTTI_INTERCEPT(name, parameters, arguments, ...)                                    \
  int MPI_##name parameters {                                                                \
    using namespace tutti::preload;                                                          \
    using enum tutti::Collective;                                                            \
    const Outcome code =                                                                     \
        outcome_of("MPI_" #name, comm, [&](Ranks ranks) -> Outcome { return __VA_ARGS__; }); \
    return code ? *code : TUTTI_PMPI(name) arguments;                                        \
  }                                                                                          \
  int PMPI_##name parameters __attribute__((alias("MPI_" #name)));

// For those that tutti leaves to MPI and only counts.
#define TUTTI_FORWARD(name, parameters, arguments)   \
  int MPI_##name parameters {                        \
    tutti::preload::count_call("MPI_" #name, false); \
    return TUTTI_PMPI(name) arguments;               \
  }

#define TUTTI_WITH_COUNTS(suffix, Count, Place)                                                    \
  TUTTI_INTERCEPT(                                                                                 \
      Bcast##suffix, (void* data, Count count, MPI_Datatype type, int root, MPI_Comm comm),        \
      (data, count, type, root, comm), serve_broadcast(ranks, {data, count, type}, root))          \
  TUTTI_INTERCEPT(Gather##suffix,                                                                  \
                  (const void* from, Count sent, MPI_Datatype from_type, void* to, Count taken,    \
                   MPI_Datatype to_type, int root, MPI_Comm comm),                                 \
                  (from, sent, from_type, to, taken, to_type, root, comm),                         \
                  serve_gather(ranks, {from, sent, from_type}, {to, taken, to_type}, root))        \
  TUTTI_INTERCEPT(Scatter##suffix,                                                                 \
                  (const void* from, Count sent, MPI_Datatype from_type, void* to, Count taken,    \
                   MPI_Datatype to_type, int root, MPI_Comm comm),                                 \
                  (from, sent, from_type, to, taken, to_type, root, comm),                         \
                  serve_scatter(ranks, {from, sent, from_type}, {to, taken, to_type}, root))       \
  TUTTI_INTERCEPT(Allgather##suffix,                                                               \
                  (const void* from, Count sent, MPI_Datatype from_type, void* to, Count taken,    \
                   MPI_Datatype to_type, MPI_Comm comm),                                           \
                  (from, sent, from_type, to, taken, to_type, comm),                               \
                  serve_exchange(ranks, allgather, {from, sent, from_type}, {to, taken, to_type})) \
  TUTTI_INTERCEPT(Alltoall##suffix,                                                                \
                  (const void* from, Count sent, MPI_Datatype from_type, void* to, Count taken,    \
                   MPI_Datatype to_type, MPI_Comm comm),                                           \
                  (from, sent, from_type, to, taken, to_type, comm),                               \
                  serve_exchange(ranks, alltoall, {from, sent, from_type}, {to, taken, to_type}))  \
  TUTTI_INTERCEPT(                                                                                 \
      Allgatherv##suffix,                                                                          \
      (const void* from, Count sent, MPI_Datatype from_type, void* to, const Count* taken,         \
       const Place* to_places, MPI_Datatype to_type, MPI_Comm comm),                               \
      (from, sent, from_type, to, taken, to_places, to_type, comm),                                \
      serve_exchange(ranks, allgather, {from, sent, from_type},                                    \
                     in_blocks(ranks, to, taken, to_places, to_type)))                             \
  TUTTI_INTERCEPT(                                                                                 \
      Alltoallv##suffix,                                                                           \
      (const void* from, const Count* sent, const Place* from_places, MPI_Datatype from_type,      \
       void* to, const Count* taken, const Place* to_places, MPI_Datatype to_type, MPI_Comm comm), \
      (from, sent, from_places, from_type, to, taken, to_places, to_type, comm),                   \
      serve_exchange(ranks, alltoall, in_blocks(ranks, from, sent, from_places, from_type),        \
                     in_blocks(ranks, to, taken, to_places, to_type)))                             \
  TUTTI_INTERCEPT(                                                                                 \
      Allreduce##suffix,                                                                           \
      (const void* from, void* to, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),      \
      (from, to, count, type, op, comm),                                                           \
      serve_reduction(ranks, {allreduce, from, to, count, type, op}))                              \
  TUTTI_INTERCEPT(Reduce##suffix,                                                                  \
                  (const void* from, void* to, Count count, MPI_Datatype type, MPI_Op op,          \
                   int root, MPI_Comm comm),                                                       \
                  (from, to, count, type, op, root, comm),                                         \
                  serve_reduction(ranks, {reduce, from, to, count, type, op, root}))               \
  TUTTI_INTERCEPT(                                                                                 \
      Scan##suffix,                                                                                \
      (const void* from, void* to, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),      \
      (from, to, count, type, op, comm),                                                           \
      serve_reduction(ranks, {scan, from, to, count, type, op}))                                   \
  TUTTI_INTERCEPT(                                                                                 \
      Exscan##suffix,                                                                              \
      (const void* from, void* to, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),      \
      (from, to, count, type, op, comm),                                                           \
      serve_reduction(ranks, {exscan, from, to, count, type, op}))                                 \
  TUTTI_INTERCEPT(                                                                                 \
      Reduce_scatter_block##suffix,                                                                \
      (const void* from, void* to, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),      \
      (from, to, count, type, op, comm),                                                           \
      serve_reduction(ranks, {reduce_scatter, from, to, count, type, op}))                         \
  TUTTI_INTERCEPT(Reduce_scatter##suffix,                                                          \
                  (const void* from, void* to, const Count* counts, MPI_Datatype type, MPI_Op op,  \
                   MPI_Comm comm),                                                                 \
                  (from, to, counts, type, op, comm),                                              \
                  serve_reduction(ranks, {reduce_scatter, from, to, counts != nullptr ? 0 : -1,    \
                                          type, op, 0, widened(ranks, counts)}))

// NOLINTEND(bugprone-macro-parentheses)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own names

TUTTI_WITH_COUNTS(, int, int)
#if MPI_VERSION >= 4
TUTTI_WITH_COUNTS(_c, MPI_Count, MPI_Aint)
#endif
TUTTI_INTERCEPT(Barrier, (MPI_Comm comm), (comm), serve_barrier(ranks))

// tutti needs the counts on every rank, and one datatype.
TUTTI_FORWARD(Gatherv,
              (const void* from, int sent, MPI_Datatype from_type, void* to, const int* taken,
               const int* to_places, MPI_Datatype to_type, int root, MPI_Comm comm),
              (from, sent, from_type, to, taken, to_places, to_type, root, comm))
TUTTI_FORWARD(Scatterv,
              (const void* from, const int* sent, const int* from_places, MPI_Datatype from_type,
               void* to, int taken, MPI_Datatype to_type, int root, MPI_Comm comm),
              (from, sent, from_places, from_type, to, taken, to_type, root, comm))
TUTTI_FORWARD(Alltoallw,
              (const void* from, const int* sent, const int* from_places,
               const MPI_Datatype* from_types, void* to, const int* taken, const int* to_places,
               const MPI_Datatype* to_types, MPI_Comm comm),
              (from, sent, from_places, from_types, to, taken, to_places, to_types, comm))

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int MPI_Finalize() {
  tutti::preload::retire();
  return TUTTI_PMPI(Finalize)();
}
int PMPI_Finalize() __attribute__((alias("MPI_Finalize")));
