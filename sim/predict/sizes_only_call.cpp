#include "sim/predict/sizes_only_call.hpp"

#include <algorithm>

#include "algorithms/runtime/layout.hpp"

namespace tutti::sim {
namespace {

Blocks row_of_blocks(const std::vector<std::vector<std::size_t>>& rows, Rank position) {
  const std::vector<std::size_t>& row = rows[std::min<std::size_t>(position, rows.size() - 1)];
  return Blocks::at(row.data(), static_cast<Rank>(row.size() - 1));
}

}  // namespace

Arguments SizesOnlyCall::prepare(const GroupCall& planned, Split::Member member) {
  const ResolvedCall& what = planned.by_group[member.group];
  const Collective collective = what.choice.algorithm().collective;
  element = what.element;
  signature = {.count = what.count,
               .sequence = signature.sequence,
               .root = what.root,
               .collective = collective,
               .type = what.element.type,
               .op = what.element.op};
  model.costs = &what.costs;
  state = &model;

  Arguments arguments = detail::even_arguments(what.choice, what.count, group->size(), what.root);
  if (planned.uneven) {
    arguments.blocks = row_of_blocks(planned.uneven->received, member.rank);
    arguments.input_blocks = row_of_blocks(planned.uneven->sent, member.rank);
  }
  const detail::Extents extents = detail::extents_of(collective, arguments, member.rank);
  data.count = extents.data;
  input.count = collective == Collective::alltoall ? extents.input : 0;
  arguments.data = data.whole();
  arguments.input = input.whole();
  return arguments;
}

Task transfer(Channel channel, TransferStep step, Slice data) {
  Request in;
  Request out;
  const std::optional<Rank> from = step.peer_at(channel, step.from);
  const std::optional<Rank> to = step.peer_at(channel, step.to);
  if (from) in = channel.recv(*from, data);
  if (to) out = channel.send(*to, data);
  co_await in;
  co_await out;
}

}  // namespace tutti::sim
