// MPI's blocking collectives that only move data, and MPI_Finalize.
#include <algorithm>

#include "real/preload/datatype.hpp"
#include "real/preload/dispatch.hpp"

namespace tutti::preload {
namespace {

using Ranks = const BasicCommunicator&;

/// One side of a call: `count` items, or that many for each rank, or `counts` at `displacements`.
struct Side {
  const void* items;
  int count;
  MPI_Datatype type;
  const int* counts = nullptr;
  const int* displacements = nullptr;

  bool in_place() const { return items == MPI_IN_PLACE; }

  bool is_valid(Ranks ranks) const {
    return in_place() ||
           (type != MPI_DATATYPE_NULL && count >= 0 &&
            (counts == nullptr || *std::min_element(counts, counts + ranks.size()) >= 0));
  }

  Bytewise block() const { return {items, static_cast<std::size_t>(count), Datatype{type}}; }

  Bytewise whole(Ranks ranks) const {
    const auto size = static_cast<std::size_t>(ranks.size());
    if (counts != nullptr) return {items, {counts, size}, displacements, Datatype{type}};
    return {items, count * size, Datatype{type}};
  }

  std::vector<std::size_t> sizes_in(const Bytewise& bytes) const {
    return counts == nullptr ? std::vector<std::size_t>{} : bytes.block_sizes();
  }
};

bool is_rank(Ranks ranks, int root) { return root >= 0 && root < ranks.size(); }

bool broadcast(Ranks ranks, const Side& side, int root) {
  if (!is_rank(ranks, root) || side.in_place() || !side.is_valid(ranks)) return false;
  const Bytewise data = side.block();
  if (ranks.rank() == root) data.load();
  ranks.run({.collective = Collective::broadcast,
             .count = data.size(),
             .output = data.data(),
             .root = root});
  if (ranks.rank() != root) data.store();
  return true;
}

// Allgather, alltoall, and a gather at its root.
bool collect(Ranks ranks, Collective collective, const Side& from, const Side& to, int root = 0) {
  if (to.in_place() || !from.is_valid(ranks) || !to.is_valid(ranks)) return false;
  const Bytewise output = to.whole(ranks);
  const std::vector<std::size_t> counts = to.sizes_in(output);
  RawCall call{.collective = collective,
               .count = output.size(),
               .output = output.data(),
               .root = root,
               .counts = counts};
  if (from.in_place()) {
    output.load();
    ranks.run(call);
  } else {
    const bool to_all = collective == Collective::alltoall;
    const Bytewise input = to_all ? from.whole(ranks) : from.block();
    const std::size_t own = counts.empty() ? output.size() / ranks.size() : counts[ranks.rank()];
    if (from.counts == nullptr && input.size() != (to_all ? output.size() : own)) return false;
    const std::vector<std::size_t> input_counts = from.sizes_in(input);
    input.load();
    call.input = input.data();
    call.input_counts = input_counts;
    ranks.run(call);
  }
  output.store();
  return true;
}

// Away from the root, only the rank's own block is described.
bool move_block(Ranks ranks, Collective collective, const Side& side, int root) {
  if (!is_rank(ranks, root) || side.in_place() || !side.is_valid(ranks)) return false;
  const Bytewise block = side.block();
  if (collective == Collective::gather) block.load();
  ranks.run({.collective = collective,
             .count = block.size() * ranks.size(),
             .output = block.data(),
             .root = root});
  if (collective == Collective::scatter) block.store();
  return true;
}

bool scatter_from_root(Ranks ranks, const Side& from, const Side& to) {
  if (from.in_place() || !from.is_valid(ranks) || !to.is_valid(ranks)) return false;
  const Bytewise input = from.whole(ranks);
  input.load();
  RawCall call{.collective = Collective::scatter,
               .count = input.size(),
               .output = input.data(),
               .root = ranks.rank()};
  if (to.in_place()) {
    ranks.run(call);
    return true;
  }
  const Bytewise output = to.block();
  if (output.size() * ranks.size() != input.size()) return false;
  call.input = input.data();
  call.output = output.data();
  ranks.run(call);
  output.store();
  return true;
}

bool collected(MPI_Comm comm, Collective collective, const Side& from, const Side& to) {
  return handled(comm, [&](Ranks ranks) { return collect(ranks, collective, from, to); });
}

}  // namespace
}  // namespace tutti::preload

using tutti::Collective;
using namespace tutti::preload;

int MPI_Barrier(MPI_Comm comm) {
  const auto serve = [](Ranks ranks) {
    ranks.run({.collective = Collective::barrier});
    return true;
  };
  return handled(comm, serve) ? MPI_SUCCESS : TUTTI_PMPI(Barrier)(comm);
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  const auto serve = [&](Ranks ranks) { return broadcast(ranks, {data, count, type}, root); };
  return handled(comm, serve) ? MPI_SUCCESS : TUTTI_PMPI(Bcast)(data, count, type, root, comm);
}

int MPI_Gather(const void* from, int from_count, MPI_Datatype from_type, void* to, int to_count,
               MPI_Datatype to_type, int root, MPI_Comm comm) {
  const auto serve = [&](Ranks ranks) {
    const Side own{from, from_count, from_type};
    if (ranks.rank() != root) return move_block(ranks, Collective::gather, own, root);
    return collect(ranks, Collective::gather, own, {to, to_count, to_type}, root);
  };
  if (handled(comm, serve)) return MPI_SUCCESS;
  return TUTTI_PMPI(Gather)(from, from_count, from_type, to, to_count, to_type, root, comm);
}

int MPI_Scatter(const void* from, int from_count, MPI_Datatype from_type, void* to, int to_count,
                MPI_Datatype to_type, int root, MPI_Comm comm) {
  const auto serve = [&](Ranks ranks) {
    const Side own{to, to_count, to_type};
    if (ranks.rank() != root) return move_block(ranks, Collective::scatter, own, root);
    return scatter_from_root(ranks, {from, from_count, from_type}, own);
  };
  if (handled(comm, serve)) return MPI_SUCCESS;
  return TUTTI_PMPI(Scatter)(from, from_count, from_type, to, to_count, to_type, root, comm);
}

int MPI_Allgather(const void* from, int from_count, MPI_Datatype from_type, void* to, int to_count,
                  MPI_Datatype to_type, MPI_Comm comm) {
  if (collected(comm, Collective::allgather, {from, from_count, from_type},
                {to, to_count, to_type}))
    return MPI_SUCCESS;
  return TUTTI_PMPI(Allgather)(from, from_count, from_type, to, to_count, to_type, comm);
}

int MPI_Allgatherv(const void* from, int from_count, MPI_Datatype from_type, void* to,
                   const int to_counts[], const int to_places[], MPI_Datatype to_type,
                   MPI_Comm comm) {
  if (collected(comm, Collective::allgather, {from, from_count, from_type},
                {to, 0, to_type, to_counts, to_places}))
    return MPI_SUCCESS;
  return TUTTI_PMPI(Allgatherv)(from, from_count, from_type, to, to_counts, to_places, to_type,
                                comm);
}

int MPI_Alltoall(const void* from, int from_count, MPI_Datatype from_type, void* to, int to_count,
                 MPI_Datatype to_type, MPI_Comm comm) {
  if (collected(comm, Collective::alltoall, {from, from_count, from_type}, {to, to_count, to_type}))
    return MPI_SUCCESS;
  return TUTTI_PMPI(Alltoall)(from, from_count, from_type, to, to_count, to_type, comm);
}

int MPI_Alltoallv(const void* from, const int from_counts[], const int from_places[],
                  MPI_Datatype from_type, void* to, const int to_counts[], const int to_places[],
                  MPI_Datatype to_type, MPI_Comm comm) {
  if (collected(comm, Collective::alltoall, {from, 0, from_type, from_counts, from_places},
                {to, 0, to_type, to_counts, to_places}))
    return MPI_SUCCESS;
  return TUTTI_PMPI(Alltoallv)(from, from_counts, from_places, from_type, to, to_counts, to_places,
                               to_type, comm);
}

// tutti needs the counts on every rank, and one datatype. These three are here to be counted.

int MPI_Gatherv(const void* from, int from_count, MPI_Datatype from_type, void* to,
                const int to_counts[], const int to_places[], MPI_Datatype to_type, int root,
                MPI_Comm comm) {
  count_call(false);
  return TUTTI_PMPI(Gatherv)(from, from_count, from_type, to, to_counts, to_places, to_type, root,
                             comm);
}

int MPI_Scatterv(const void* from, const int from_counts[], const int from_places[],
                 MPI_Datatype from_type, void* to, int to_count, MPI_Datatype to_type, int root,
                 MPI_Comm comm) {
  count_call(false);
  return TUTTI_PMPI(Scatterv)(from, from_counts, from_places, from_type, to, to_count, to_type,
                              root, comm);
}

int MPI_Alltoallw(const void* from, const int from_counts[], const int from_places[],
                  const MPI_Datatype from_types[], void* to, const int to_counts[],
                  const int to_places[], const MPI_Datatype to_types[], MPI_Comm comm) {
  count_call(false);
  return TUTTI_PMPI(Alltoallw)(from, from_counts, from_places, from_types, to, to_counts, to_places,
                               to_types, comm);
}

int MPI_Finalize() {
  retire();
  return TUTTI_PMPI(Finalize)();
}
