// MPI's blocking collectives that apply an operator.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "real/preload/dispatch.hpp"
#include "real/preload/reduction.hpp"

namespace tutti::preload {
namespace {

struct Arguments {
  Collective collective;
  const void* input;
  void* output;
  int count;  ///< for reduce-scatter, of one block
  MPI_Datatype type;
  MPI_Op op;
  int root = 0;
  const int* counts = nullptr;  ///< in place of `count`
};

bool is_valid(const Arguments& call, Rank ranks) {
  return call.count >= 0 && call.type != MPI_DATATYPE_NULL && call.op != MPI_OP_NULL &&
         call.root >= 0 && call.root < ranks &&
         (call.counts == nullptr || *std::min_element(call.counts, call.counts + ranks) >= 0);
}

void reduce_whole(const BasicCommunicator& ranks, const Arguments& call,
                  const Reduction& reduction) {
  const bool in_place = call.input == MPI_IN_PLACE;
  const Bytewise input{in_place ? call.output : call.input, static_cast<std::size_t>(call.count),
                       reduction.type()};
  input.load();
  RawCall raw{call.collective, reduction.element(), input.size() / reduction.element().size,
              nullptr,         input.data(),        call.root};
  // Away from the root a reduce only reads.
  if (in_place || (call.collective == Collective::reduce && ranks.rank() != call.root)) {
    ranks.run(raw);
    if (in_place) input.store();
    return;
  }
  const bool has_result = call.collective != Collective::exscan || ranks.rank() != 0;
  const Bytewise output{has_result ? call.output : nullptr, static_cast<std::size_t>(call.count),
                        reduction.type()};
  raw.input = input.data();
  raw.output = output.data();
  ranks.run(raw);
  if (has_result) output.store();
}

void reduce_scatter(const BasicCommunicator& ranks, const Arguments& call,
                    const Reduction& reduction) {
  const std::size_t elements_an_item = reduction.type().size() / reduction.element().size;
  std::vector<std::size_t> counts;
  std::size_t items = static_cast<std::size_t>(call.count) * ranks.size();
  for (Rank rank = 0; call.counts != nullptr && rank < ranks.size(); ++rank) {
    counts.push_back(call.counts[rank] * elements_an_item);
    items += call.counts[rank];
  }
  const auto own =
      static_cast<std::size_t>(call.counts != nullptr ? call.counts[ranks.rank()] : call.count);
  const bool in_place = call.input == MPI_IN_PLACE;
  const Bytewise input{in_place ? call.output : call.input, items, reduction.type()};
  const Bytewise output{call.output, own, reduction.type()};
  input.load();
  ranks.run({.collective = Collective::reduce_scatter,
             .element = reduction.element(),
             .count = items * elements_an_item,
             .input = in_place ? nullptr : input.data(),
             .output = in_place ? input.data() : output.data(),
             .counts = counts});
  if (in_place) {
    // tutti leaves the block at its place, and MPI wants it at the front.
    const std::size_t before = counts.empty()
                                   ? own * elements_an_item * ranks.rank()
                                   : std::reduce(counts.begin(), counts.begin() + ranks.rank());
    std::memmove(output.data(), input.data() + (before * reduction.element().size), output.size());
  }
  output.store();
}

bool served(MPI_Comm comm, const Arguments& call) {
  return handled(comm, [&](const BasicCommunicator& ranks) {
    if (!is_valid(call, ranks.size())) return false;
    const Reduction reduction{ranks, call.type, call.op};
    if (!reduction.is_supported()) return false;
    (call.collective == Collective::reduce_scatter ? reduce_scatter : reduce_whole)(ranks, call,
                                                                                    reduction);
    return true;
  });
}

}  // namespace
}  // namespace tutti::preload

using tutti::Collective;
using tutti::preload::served;

int MPI_Allreduce(const void* input, void* output, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  if (served(comm, {Collective::allreduce, input, output, count, type, op})) return MPI_SUCCESS;
  return TUTTI_PMPI(Allreduce)(input, output, count, type, op, comm);
}

int MPI_Reduce(const void* input, void* output, int count, MPI_Datatype type, MPI_Op op, int root,
               MPI_Comm comm) {
  if (served(comm, {Collective::reduce, input, output, count, type, op, root})) return MPI_SUCCESS;
  return TUTTI_PMPI(Reduce)(input, output, count, type, op, root, comm);
}

int MPI_Scan(const void* input, void* output, int count, MPI_Datatype type, MPI_Op op,
             MPI_Comm comm) {
  if (served(comm, {Collective::scan, input, output, count, type, op})) return MPI_SUCCESS;
  return TUTTI_PMPI(Scan)(input, output, count, type, op, comm);
}

int MPI_Exscan(const void* input, void* output, int count, MPI_Datatype type, MPI_Op op,
               MPI_Comm comm) {
  if (served(comm, {Collective::exscan, input, output, count, type, op})) return MPI_SUCCESS;
  return TUTTI_PMPI(Exscan)(input, output, count, type, op, comm);
}

int MPI_Reduce_scatter_block(const void* input, void* output, int count, MPI_Datatype type,
                             MPI_Op op, MPI_Comm comm) {
  if (served(comm, {Collective::reduce_scatter, input, output, count, type, op}))
    return MPI_SUCCESS;
  return TUTTI_PMPI(Reduce_scatter_block)(input, output, count, type, op, comm);
}

int MPI_Reduce_scatter(const void* input, void* output, const int counts[], MPI_Datatype type,
                       MPI_Op op, MPI_Comm comm) {
  if (served(comm, {Collective::reduce_scatter, input, output, 0, type, op, 0, counts}))
    return MPI_SUCCESS;
  return TUTTI_PMPI(Reduce_scatter)(input, output, counts, type, op, comm);
}
