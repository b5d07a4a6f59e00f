#include "algorithms/collectives/msccl/plan.hpp"

#include <algorithm>
#include <map>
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
      throw InputError(step.label + ": the step waits for a step that waits for it");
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

bool may_await_send(const ThreadBlock& block, const BlockStep& step) {
  return step.action.sends && (step.sends_copy || step.event) && block.receive_peer < 0;
}

// Whether every thread block ends if such steps wait until their sends are received.
bool ends_without_copies(const Schedule& schedule) {
  struct Posts {
    std::size_t sends = 0;
    std::size_t receives = 0;
  };
  struct Progress {
    std::size_t done = 0;
    bool has_posted = false;  // the next step's first operation
  };
  std::map<std::tuple<Rank, Rank, unsigned>, Posts> connections;
  std::vector<std::vector<Progress>> progress;
  for (const Gpu& gpu : schedule.gpus) progress.emplace_back(gpu.blocks.size());
  bool moved = true;
  const auto advance = [&](Rank rank, const ThreadBlock& block, Progress& own) {
    Posts& out = connections[{rank, block.send_peer, block.channel}];
    Posts& in = connections[{block.receive_peer, rank, block.channel}];
    for (; own.done < block.steps.size(); own = {own.done + 1}, moved = true) {
      const BlockStep& step = block.steps[own.done];
      if (step.awaits && progress[rank][step.awaits->block].done <= step.awaits->step) return false;
      const bool blocks = may_await_send(block, step);
      if ((step.action.receives || blocks) && !std::exchange(own.has_posted, true)) {
        ++(blocks ? out.sends : in.receives);
        moved = true;
      }
      if (blocks ? out.receives < out.sends : step.action.receives && in.sends < in.receives)
        return false;
      if (step.action.sends && !blocks) ++out.sends;
    }
    return true;
  };
  while (std::exchange(moved, false)) {
    bool all_done = true;
    for (Rank rank = 0; rank < schedule.ranks(); ++rank) {
      for (std::size_t i = 0; const ThreadBlock& block : schedule.gpus[rank].blocks)
        all_done = advance(rank, block, progress[rank][i++]) && all_done;
    }
    if (all_done) return true;
  }
  return false;
}

// A thread block that only sends can wait for its sends, unless that would deadlock. Waiting saves
// the copy, and delays the block's signal as a full queue would in MSCCL.
void replace_copies(Schedule& schedule) {
  std::vector<BlockStep*> steps;
  for (Gpu& gpu : schedule.gpus) {
    for (ThreadBlock& block : gpu.blocks) {
      for (BlockStep& step : block.steps) {
        if (may_await_send(block, step)) steps.push_back(&step);
      }
    }
  }
  if (steps.empty() || !ends_without_copies(schedule)) return;
  for (BlockStep* step : steps) {
    step->awaits_send = true;
    step->sends_copy = false;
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
  replace_copies(schedule);
}

}  // namespace tutti::msccl
