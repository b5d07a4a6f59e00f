#include "algorithms/collectives/msccl/plan.hpp"

#include <algorithm>
#include <ranges>
#include <tutti/error.hpp>

namespace tutti::msccl {
namespace {

// Every step comes after those that it follows in its thread block or awaits.
std::vector<BlockStep*> in_possible_order(Gpu& gpu) {
  std::vector<BlockStep*> order;
  std::vector<std::size_t> done(gpu.blocks.size());
  std::vector<bool> is_waiting(gpu.blocks.size());
  std::vector<StepIndex> goals;
  for (std::size_t i = 0; i < gpu.blocks.size(); ++i) {
    if (!gpu.blocks[i].steps.empty()) goals.push_back({i, gpu.blocks[i].steps.size() - 1});
  }
  while (!goals.empty()) {
    const auto [block, last] = goals.back();
    is_waiting[block] = done[block] <= last;
    if (!is_waiting[block]) {
      goals.pop_back();
      continue;
    }
    BlockStep& step = gpu.blocks[block].steps[done[block]];
    if (!step.awaits || done[step.awaits->block] > step.awaits->step) {
      order.push_back(&step);
      ++done[block];
    } else if (is_waiting[step.awaits->block]) {
      throw InputError(step.label + ": it waits for a step that waits for it");
    } else {
      goals.push_back(*step.awaits);
    }
  }
  return order;
}

// In MSCCL a send is over once its data is in a queue. A channel's send may last until it is
// received, so it takes a copy if its chunks are written later.
void mark_copies(const Schedule& schedule, Rank rank, const std::vector<BlockStep*>& order,
                 bool in_place) {
  const std::size_t whole = schedule.chunks;
  std::vector<char> written((2 * whole) + schedule.gpus[rank].scratch_chunks);
  const auto marks_of = [&](Chunk first, std::size_t count) {
    std::size_t start = whole * static_cast<std::size_t>(first.buffer);
    if (in_place && first.buffer != Buffer::scratch)
      start = schedule.is_one_block(first.buffer) ? rank * (whole / schedule.blocks()) : 0;
    return std::span{written}.subspan(start + first.index, count);
  };
  for (BlockStep* step : std::views::reverse(order)) {
    const Action action = step->action;
    if (action.sends && (action.stores || !action.receives)) {
      const auto sent = marks_of(action.stores ? step->destination : step->source, step->chunks);
      if (std::ranges::count(sent, 1) > 0) step->sends_copy = true;
    }
    if (action.stores) std::ranges::fill(marks_of(step->destination, step->chunks), 1);
  }
}

}  // namespace

void plan(Schedule& schedule) {
  for (Rank rank = 0; rank < schedule.ranks(); ++rank) {
    Gpu& gpu = schedule.gpus[rank];
    const std::vector<BlockStep*> order = in_possible_order(gpu);
    for (const BlockStep* step : order) {
      if (!step->awaits) continue;
      BlockStep& awaited = gpu.blocks[step->awaits->block].steps[step->awaits->step];
      if (!awaited.event) awaited.event = gpu.events++;
    }
    if (schedule.in_place) mark_copies(schedule, rank, order, /*in_place=*/true);
    if (schedule.out_of_place) mark_copies(schedule, rank, order, /*in_place=*/false);
  }
}

}  // namespace tutti::msccl
