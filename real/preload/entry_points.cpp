// MPI's collectives. Each is also defined under its PMPI_ name, which Fortran's bindings call, and
// from MPI 4 on in its large-count form: ranks may use different ones for the same call.
#include "real/preload/collectives.hpp"
#include "real/preload/dispatch.hpp"
#include "real/preload/recording.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and lists of parameters

// Defines a blocking collective, which the last expression serves or leaves to MPI, and its
// `immediate` form, which is only recorded. `traffic` has the last arguments of
// MpiCall::collective.
#define TUTTI_INTERCEPT(name, immediate, suffix, parameters, arguments, traffic, ...)            \
  TUTTI_DEFINE(name##suffix, parameters) {                                                       \
    using namespace tutti::preload;                                                              \
    using enum tutti::Collective;                                                                \
    const auto serve = [&] {                                                                     \
      const Outcome code = __VA_ARGS__;                                                          \
      return code ? *code : TUTTI_PMPI(name##suffix) arguments;                                  \
    };                                                                                           \
    return recorded(tutti::recording::function_named("MPI_" #name), serve,                       \
                    [&](MpiCall& call) { call.collective(comm, nullptr, TUTTI_LIST traffic); }); \
  }                                                                                              \
  TUTTI_RECORD(immediate, suffix, (TUTTI_LIST parameters, MPI_Request * request),                \
               (TUTTI_LIST arguments, request),                                                  \
               call.collective(comm, request, TUTTI_LIST traffic))

#define TUTTI_SERVE(name, immediate, suffix, parameters, arguments, traffic, ...) \
  TUTTI_INTERCEPT(                                                                \
      name, immediate, suffix, parameters, arguments, traffic,                    \
      outcome_of("MPI_" #name #suffix, comm, [&](Ranks ranks) -> Outcome { return __VA_ARGS__; }))

// For those that tutti leaves to MPI and only counts.
#define TUTTI_FORWARD(name, immediate, parameters, arguments, traffic) \
  TUTTI_INTERCEPT(name, immediate, , parameters, arguments, traffic,   \
                  (count_call("MPI_" #name, false), std::nullopt))

#define TUTTI_WITH_COUNTS(suffix, Count, Place)                                                    \
  TUTTI_SERVE(Bcast, Ibcast, suffix,                                                               \
              (void* data, Count count, MPI_Datatype type, int root, MPI_Comm comm),               \
              (data, count, type, root, comm), (broadcast, {count, type}, {count, type}, root),    \
              serve_broadcast(ranks, {data, count, type}, root))                                   \
  TUTTI_SERVE(Gather, Igather, suffix,                                                             \
              (const void* from, Count sent, MPI_Datatype from_type, void* to, Count taken,        \
               MPI_Datatype to_type, int root, MPI_Comm comm),                                     \
              (from, sent, from_type, to, taken, to_type, root, comm),                             \
              (gather, {sent, from_type}, {taken, to_type}, root),                                 \
              serve_gather(ranks, {from, sent, from_type}, {to, taken, to_type}, root))            \
  TUTTI_SERVE(Scatter, Iscatter, suffix,                                                           \
              (const void* from, Count sent, MPI_Datatype from_type, void* to, Count taken,        \
               MPI_Datatype to_type, int root, MPI_Comm comm),                                     \
              (from, sent, from_type, to, taken, to_type, root, comm),                             \
              (scatter, {sent, from_type}, {taken, to_type}, root),                                \
              serve_scatter(ranks, {from, sent, from_type}, {to, taken, to_type}, root))           \
  TUTTI_SERVE(Allgather, Iallgather, suffix,                                                       \
              (const void* from, Count sent, MPI_Datatype from_type, void* to, Count taken,        \
               MPI_Datatype to_type, MPI_Comm comm),                                               \
              (from, sent, from_type, to, taken, to_type, comm),                                   \
              (allgather, {sent, from_type}, {taken, to_type}),                                    \
              serve_exchange(ranks, allgather, {from, sent, from_type}, {to, taken, to_type}))     \
  TUTTI_SERVE(Alltoall, Ialltoall, suffix,                                                         \
              (const void* from, Count sent, MPI_Datatype from_type, void* to, Count taken,        \
               MPI_Datatype to_type, MPI_Comm comm),                                               \
              (from, sent, from_type, to, taken, to_type, comm),                                   \
              (alltoall, {sent, from_type}, {taken, to_type}),                                     \
              serve_exchange(ranks, alltoall, {from, sent, from_type}, {to, taken, to_type}))      \
  TUTTI_SERVE(Allgatherv, Iallgatherv, suffix,                                                     \
              (const void* from, Count sent, MPI_Datatype from_type, void* to, const Count* taken, \
               const Place* to_places, MPI_Datatype to_type, MPI_Comm comm),                       \
              (from, sent, from_type, to, taken, to_places, to_type, comm),                        \
              (allgather, {sent, from_type}, {taken, to_type}),                                    \
              serve_exchange(ranks, allgather, {from, sent, from_type},                            \
                             in_blocks(ranks, to, taken, to_places, to_type)))                     \
  TUTTI_SERVE(                                                                                     \
      Alltoallv, Ialltoallv, suffix,                                                               \
      (const void* from, const Count* sent, const Place* from_places, MPI_Datatype from_type,      \
       void* to, const Count* taken, const Place* to_places, MPI_Datatype to_type, MPI_Comm comm), \
      (from, sent, from_places, from_type, to, taken, to_places, to_type, comm),                   \
      (alltoall, from == MPI_IN_PLACE ? Amount(taken, to_type) : Amount(sent, from_type),          \
       {taken, to_type}),                                                                          \
      serve_exchange(ranks, alltoall, in_blocks(ranks, from, sent, from_places, from_type),        \
                     in_blocks(ranks, to, taken, to_places, to_type)))                             \
  TUTTI_SERVE(                                                                                     \
      Allreduce, Iallreduce, suffix,                                                               \
      (const void* from, void* to, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),      \
      (from, to, count, type, op, comm), (allreduce, {count, type}, {count, type}),                \
      serve_reduction(ranks, {allreduce, from, to, count, type, op}))                              \
  TUTTI_SERVE(Reduce, Ireduce, suffix,                                                             \
              (const void* from, void* to, Count count, MPI_Datatype type, MPI_Op op, int root,    \
               MPI_Comm comm),                                                                     \
              (from, to, count, type, op, root, comm),                                             \
              (reduce, {count, type}, {count, type}, root),                                        \
              serve_reduction(ranks, {reduce, from, to, count, type, op, root}))                   \
  TUTTI_SERVE(                                                                                     \
      Scan, Iscan, suffix,                                                                         \
      (const void* from, void* to, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),      \
      (from, to, count, type, op, comm), (scan, {count, type}, {count, type}),                     \
      serve_reduction(ranks, {scan, from, to, count, type, op}))                                   \
  TUTTI_SERVE(                                                                                     \
      Exscan, Iexscan, suffix,                                                                     \
      (const void* from, void* to, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),      \
      (from, to, count, type, op, comm), (exscan, {count, type}, {count, type}),                   \
      serve_reduction(ranks, {exscan, from, to, count, type, op}))                                 \
  TUTTI_SERVE(                                                                                     \
      Reduce_scatter_block, Ireduce_scatter_block, suffix,                                         \
      (const void* from, void* to, Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),      \
      (from, to, count, type, op, comm), (reduce_scatter, {count, type}, {count, type}),           \
      serve_reduction(ranks, {reduce_scatter, from, to, count, type, op}))                         \
  TUTTI_SERVE(Reduce_scatter, Ireduce_scatter, suffix,                                             \
              (const void* from, void* to, const Count* counts, MPI_Datatype type, MPI_Op op,      \
               MPI_Comm comm),                                                                     \
              (from, to, counts, type, op, comm),                                                  \
              (reduce_scatter, {counts, type}, {counts, type}),                                    \
              serve_reduction(ranks, {reduce_scatter, from, to, counts != nullptr ? 0 : -1, type,  \
                                      op, 0, widened(ranks, counts)}))

// NOLINTEND(bugprone-macro-parentheses)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own names

TUTTI_WITH_COUNTS(, int, int)
#if MPI_VERSION >= 4
TUTTI_WITH_COUNTS(_c, MPI_Count, MPI_Aint)
#endif
TUTTI_SERVE(Barrier, Ibarrier, , (MPI_Comm comm), (comm), (barrier, Amount{}, Amount{}),
            serve_barrier(ranks))

// tutti needs the counts on every rank, and one datatype.
TUTTI_FORWARD(Gatherv, Igatherv,
              (const void* from, int sent, MPI_Datatype from_type, void* to, const int* taken,
               const int* to_places, MPI_Datatype to_type, int root, MPI_Comm comm),
              (from, sent, from_type, to, taken, to_places, to_type, root, comm),
              (gather, {sent, from_type}, {taken, to_type}, root))
TUTTI_FORWARD(Scatterv, Iscatterv,
              (const void* from, const int* sent, const int* from_places, MPI_Datatype from_type,
               void* to, int taken, MPI_Datatype to_type, int root, MPI_Comm comm),
              (from, sent, from_places, from_type, to, taken, to_type, root, comm),
              (scatter, {sent, from_type}, {taken, to_type}, root))
TUTTI_FORWARD(Alltoallw, Ialltoallw,
              (const void* from, const int* sent, const int* from_places,
               const MPI_Datatype* from_types, void* to, const int* taken, const int* to_places,
               const MPI_Datatype* to_types, MPI_Comm comm),
              (from, sent, from_places, from_types, to, taken, to_places, to_types, comm),
              (alltoall, from == MPI_IN_PLACE ? Amount(taken, to_types) : Amount(sent, from_types),
               {taken, to_types}))

TUTTI_DEFINE(Init, (int* count, char*** words)) {
  tutti::preload::require_same_mpi();
  const int code = TUTTI_PMPI(Init)(count, words);
  if (code == MPI_SUCCESS) tutti::preload::start_recording();
  return code;
}

TUTTI_DEFINE(Init_thread, (int* count, char*** words, int required, int* provided)) {
  tutti::preload::require_same_mpi();
  const int code = TUTTI_PMPI(Init_thread)(count, words, required, provided);
  if (code == MPI_SUCCESS) tutti::preload::start_recording();
  return code;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

TUTTI_DEFINE(Finalize, ()) {
  tutti::preload::retire();
  tutti::preload::stop_recording();
  return TUTTI_PMPI(Finalize)();
}
