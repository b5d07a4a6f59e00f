// The collectives that apply an operator.
#include <algorithm>
#include <numeric>

#include "real/preload/collectives.hpp"
#include "real/preload/reduction.hpp"

namespace tutti::preload {
namespace {

bool is_valid(const ReductionCall& call, Rank ranks) {
  return call.count >= 0 && call.type != MPI_DATATYPE_NULL && call.op != MPI_OP_NULL &&
         call.root >= 0 && call.root < ranks &&
         (call.counts.empty() || std::ranges::min(call.counts) >= 0) &&
         (call.output != MPI_IN_PLACE || call.collective == Collective::reduce);
}

std::size_t total_items(const ReductionCall& call, Rank ranks) {
  const MPI_Count blocks = call.collective == Collective::reduce_scatter ? ranks : 1;
  return std::reduce(call.counts.begin(), call.counts.end(), call.count * blocks);
}

bool reduction_uses_gpu(Ranks ranks, const ReductionCall& call) {
  const auto items = static_cast<MPI_Count>(total_items(call, ranks.size()));
  MPI_Count results = call.counts.empty() ? call.count : call.counts[ranks.rank()];
  if (call.collective == Collective::reduce && ranks.rank() != call.root) results = 0;
  if (call.collective == Collective::exscan && ranks.rank() == 0) results = 0;
  return any_rank_uses_gpu(
      ranks, {{call.input == MPI_IN_PLACE ? call.output : call.input, items, call.type},
              {call.output, results, call.type}});
}

void reduce_whole(const BasicCommunicator& ranks, const ReductionCall& call,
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
  Bytewise output{has_result ? call.output : nullptr, static_cast<std::size_t>(call.count),
                  reduction.type()};
  output.keep_apart_from(input);
  raw.input = input.data();
  raw.output = output.data();
  ranks.run(raw);
  if (has_result) output.store();
}

// The fast path of allreduce: the items are combined where they lie.
bool allreduce_as_it_lies(const BasicCommunicator& ranks, const ReductionCall& call,
                          const Reduction& reduction) {
  const std::size_t size = reduction.element().size;
  const auto count = static_cast<std::size_t>(call.count);
  const bool in_place = call.input == MPI_IN_PLACE;
  if (call.collective != Collective::allreduce || !reduction.type().is_plain() ||
      call.input == nullptr || call.output == nullptr ||
      (!in_place && may_overlap(call.input, call.output, count * size)))
    return false;
  ranks.run(
      {call.collective, reduction.element(), count, in_place ? nullptr : call.input, call.output});
  return true;
}

void reduce_scatter(const BasicCommunicator& ranks, const ReductionCall& call,
                    const Reduction& reduction) {
  const std::vector<std::size_t> counts(call.counts.begin(), call.counts.end());
  const std::size_t items = total_items(call, ranks.size());
  const auto own =
      static_cast<std::size_t>(call.counts.empty() ? call.count : call.counts[ranks.rank()]);
  const bool in_place = call.input == MPI_IN_PLACE;
  const Bytewise input{in_place ? call.output : call.input, items, reduction.type()};
  // Also in place, the rest of the buffer stays as it was: programs count on that.
  Bytewise output{call.output, own, reduction.type()};
  output.keep_apart_from(input);
  input.load();
  ranks.run({.collective = Collective::reduce_scatter,
             .element = reduction.element(),
             .count = items,
             .input = input.data(),
             .output = output.data(),
             .counts = counts});

  output.store();
}

}  // namespace

Outcome serve_reduction(Ranks ranks, const ReductionCall& call) {
  if (!is_valid(call, ranks.size())) return std::nullopt;
  const Reduction reduction{ranks, call.type, call.op};
  if (!reduction.is_supported() || (ranks.may_have_gpus && reduction_uses_gpu(ranks, call)))
    return std::nullopt;
  if (allreduce_as_it_lies(ranks, call, reduction)) return MPI_SUCCESS;
  (call.collective == Collective::reduce_scatter ? reduce_scatter : reduce_whole)(ranks, call,
                                                                                  reduction);
  return MPI_SUCCESS;
}

}  // namespace tutti::preload
