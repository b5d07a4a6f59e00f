// The functions that a recording tells apart. They are the regions of its archive.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tutti/collective.hpp>

namespace tutti::recording {

// clang-format off
inline constexpr auto function_names = std::to_array<std::string_view>({
    // tutti's own, which start with the collectives in the order of their enum.
    "allreduce", "reduce", "broadcast", "allgather", "reduce-scatter", "gather", "scatter",
    "alltoall", "scan", "exscan", "barrier", "send", "recv", "sendrecv", "wait", "polling",

    "MPI_Send", "MPI_Ssend", "MPI_Bsend", "MPI_Rsend", "MPI_Recv", "MPI_Mrecv", "MPI_Sendrecv",
    "MPI_Sendrecv_replace", "MPI_Isend", "MPI_Issend", "MPI_Ibsend", "MPI_Irsend", "MPI_Irecv",
    "MPI_Imrecv", "MPI_Start", "MPI_Startall", "MPI_Wait", "MPI_Waitall", "MPI_Waitany",
    "MPI_Waitsome", "MPI_Test", "MPI_Testall", "MPI_Testany", "MPI_Testsome",

    "MPI_Barrier", "MPI_Bcast", "MPI_Gather", "MPI_Gatherv", "MPI_Scatter", "MPI_Scatterv",
    "MPI_Allgather", "MPI_Allgatherv", "MPI_Alltoall", "MPI_Alltoallv", "MPI_Alltoallw",
    "MPI_Allreduce", "MPI_Reduce", "MPI_Scan", "MPI_Exscan", "MPI_Reduce_scatter",
    "MPI_Reduce_scatter_block",

    "MPI_Ibarrier", "MPI_Ibcast", "MPI_Igather", "MPI_Igatherv", "MPI_Iscatter", "MPI_Iscatterv",
    "MPI_Iallgather", "MPI_Iallgatherv", "MPI_Ialltoall", "MPI_Ialltoallv", "MPI_Ialltoallw",
    "MPI_Iallreduce", "MPI_Ireduce", "MPI_Iscan", "MPI_Iexscan", "MPI_Ireduce_scatter",
    "MPI_Ireduce_scatter_block",

    "MPI_Neighbor_allgather", "MPI_Neighbor_allgatherv", "MPI_Neighbor_alltoall",
    "MPI_Neighbor_alltoallv", "MPI_Neighbor_alltoallw", "MPI_Ineighbor_allgather",
    "MPI_Ineighbor_allgatherv", "MPI_Ineighbor_alltoall", "MPI_Ineighbor_alltoallv",
    "MPI_Ineighbor_alltoallw",

    "MPI_Comm_dup", "MPI_Comm_dup_with_info", "MPI_Comm_split", "MPI_Comm_split_type",
    "MPI_Comm_create", "MPI_Comm_create_group", "MPI_Cart_create", "MPI_Cart_sub",
    "MPI_Graph_create", "MPI_Dist_graph_create", "MPI_Dist_graph_create_adjacent",

    // From here on, only the time of a call is recorded, and not its traffic.
    "call on an intercommunicator", "staleness", "protocol", "MPI_Put", "MPI_Get", "MPI_Accumulate",
    "MPI_Get_accumulate", "MPI_Fetch_and_op", "MPI_Compare_and_swap", "MPI_Rput", "MPI_Rget"});
// clang-format on

/// An index in function_names.
enum class Function : std::uint8_t {};

constexpr std::optional<Function> find_function(std::string_view name) {
  const auto found = std::ranges::find(function_names, name);
  if (found == function_names.end()) return std::nullopt;
  return static_cast<Function>(found - function_names.begin());
}

/// An unknown name does not compile.
consteval Function function_named(std::string_view name) { return find_function(name).value(); }

constexpr Function function_of(Collective collective) { return static_cast<Function>(collective); }
constexpr std::size_t index_of(Function function) { return static_cast<std::size_t>(function); }
constexpr std::string_view name_of(Function function) { return function_names[index_of(function)]; }

constexpr bool lacks_traffic(Function function) {
  return function >= function_named("call on an intercommunicator");
}

}  // namespace tutti::recording
