// The sources are topo.cc, enqueue.cc and msccl_interpreter.h of microsoft/msccl, with NCCL's
// default buffer sizes. Azure's executor does the same.
#include "verify/msccl.hpp"

#include <fmt/core.h>

#include <deque>

#include "algorithms/base/text.hpp"
#include "verify/prover.hpp"

namespace tutti::verify {
namespace {

using msccl::BlockStep;
using msccl::ThreadBlock;

// A connection's queue holds `slots` transfers. A transfer is as many whole chunks as fit in
// `slot_bytes`, or a piece of one.
struct ProtocolQueue {
  std::string_view name;
  std::size_t slots;
  std::uint64_t slot_bytes;
};
constexpr std::array<ProtocolQueue, 3> protocol_queues{
    {{"Simple", 2, 2 << 20}, {"LL", 8, 32 << 10}, {"LL128", 8, 576'000}}};
constexpr std::size_t max_fused_reductions = 16;

// MSCCL's loader fuses consecutive `re` steps with one destination into one instruction. That gets
// the count of the last, and the dependencies of the first.
std::string find_harmful_fusion(const ThreadBlock& block) {
  const BlockStep* open = nullptr;  // the last step of a fusion that can go on
  std::size_t fused = 0;
  std::size_t reductions = 0;
  for (const BlockStep& step : block.steps) {
    if (step.action.is_nop()) continue;
    const bool continues = step.action.accumulates && open != nullptr && !step.awaits &&
                           step.destination.buffer == open->destination.buffer &&
                           step.destination.index == open->destination.index &&
                           step.source.buffer == open->source.buffer;
    fused = continues ? fused + 1 : 1;
    if (continues && step.chunks != open->chunks)
      return step.label + ": MSCCL fuses this step with the one before, and gives both its cnt";
    if (fused > max_fused_reductions) {
      return fmt::format("{}: MSCCL fuses {} reductions here, but has room for {}", step.label,
                         fused, max_fused_reductions);
    }
    // The loader applies that limit only to a thread block's first reductions.
    const bool can_go_on =
        step.action.accumulates && ++reductions != max_fused_reductions && !step.signals;
    open = can_go_on ? &step : nullptr;
  }
  return {};
}

// Runs a schedule without data, with MSCCL's flags and finite queues. No step can keep another from
// running, so one order of the thread blocks stands for all.
class DryRun {
 public:
  DryRun(const msccl::Schedule& schedule, std::size_t slots, std::size_t chunks_per_transfer)
      : slots_(slots), chunks_per_transfer_(chunks_per_transfer) {
    for (Rank rank = 0; rank < schedule.ranks(); ++rank) {
      const std::size_t first = blocks_.size();
      for (const ThreadBlock& block : schedule.gpus[rank].blocks) {
        BlockState& state = blocks_.emplace_back(BlockState{&block, rank, first});
        state.out = &connections_[{rank, block.send_peer, block.channel}];
        state.in = &connections_[{block.receive_peer, rank, block.channel}];
        state.out->sender = state.in->receiver = &state;
        ready_.push_back(&state);
      }
    }
    for (; !ready_.empty(); ready_.pop_front()) advance(*ready_.front());
  }

  /// A line for each of the first few thread blocks that never end.
  std::string stuck_steps() const {
    constexpr int max_listed = 12;
    std::string text;
    int listed = 0;
    for (const BlockState& state : blocks_) {
      if (state.waits_for.empty() || ++listed > max_listed) continue;
      text += fmt::format("\n  {}: rank {}: waits for {}", state.block->steps[state.next].label,
                          state.rank, state.waits_for);
    }
    return text;
  }

 private:
  struct BlockState;
  struct Connection {
    std::size_t queued = 0;
    BlockState* sender = nullptr;
    BlockState* receiver = nullptr;
  };
  struct BlockState {
    const ThreadBlock* block;
    Rank rank;
    std::size_t first_of_gpu;  // in blocks_
    Connection* out = nullptr;
    Connection* in = nullptr;
    std::size_t next = 0;
    std::size_t chunks_done = 0;        // of that step
    std::size_t counter = 0;            // MSCCL's own number for that step
    std::optional<std::size_t> flag{};  // the counter at the last signal
    std::vector<BlockState*> waiters{};
    std::string_view waits_for{};
  };

  void wake(BlockState* state) {
    if (state != nullptr && !std::exchange(state->waits_for, {}).empty()) ready_.push_back(state);
  }

  // Returns what the step has to wait for, or nothing once it is done.
  std::string_view run_step(BlockState& state, const BlockStep& step) {
    if (step.awaits) {
      BlockState& awaited = blocks_[state.first_of_gpu + step.awaits->block];
      if (awaited.flag < step.awaits->step) {
        awaited.waiters.push_back(&state);
        return "the signal of another thread block";
      }
    }
    for (; state.chunks_done < step.chunks; state.chunks_done += chunks_per_transfer_) {
      if (step.action.receives && state.in->queued == 0) return "a message";
      if (step.action.sends && state.out->queued == slots_) return "room in a full queue";
      if (step.action.receives) {
        --state.in->queued;
        wake(state.in->sender);
      }
      if (step.action.sends) {
        ++state.out->queued;
        wake(state.out->receiver);
      }
    }
    return {};
  }

  void advance(BlockState& state) {
    const std::vector<BlockStep>& steps = state.block->steps;
    std::size_t end = steps.size();
    while (end > state.next && steps[end - 1].action.is_nop()) --end;
    for (; state.next < end; ++state.next, state.chunks_done = 0) {
      const BlockStep& step = steps[state.next];
      state.waits_for = run_step(state, step);
      if (!state.waits_for.empty()) return;
      // The loader keeps only the dependency of a nop. So a nop never signals, and one without a
      // dependency is not even counted, which lowers the numbers of all later signals.
      if (step.signals && !step.action.is_nop()) {
        state.flag = state.counter;
        for (BlockState* waiter : std::exchange(state.waiters, {})) wake(waiter);
      }
      if (step.awaits || !step.action.is_nop()) ++state.counter;
    }
  }

  std::size_t slots_;
  std::size_t chunks_per_transfer_;
  std::deque<BlockState> blocks_;
  std::map<std::tuple<Rank, Rank, unsigned>, Connection> connections_;
  std::deque<BlockState*> ready_;
};

// The longer the vector, the fewer chunks fit in a transfer, and the more slots a step needs. So
// this tries each number of chunks that occurs between the schedule's least and greatest size.
std::string find_hang(const msccl::Schedule& schedule, std::size_t most_chunks) {
  if (const std::string stuck = DryRun{schedule, SIZE_MAX, most_chunks}.stuck_steps();
      !stuck.empty())
    return "MSCCL hangs, because its loader drops a nop and its signal" + stuck;
  const ProtocolQueue& queue = protocol_queues[static_cast<std::size_t>(schedule.protocol)];
  const auto chunks_at = [&](std::uint64_t size) {
    const std::uint64_t chunk = std::max<std::uint64_t>(1, size / schedule.chunks);
    return std::clamp<std::size_t>(queue.slot_bytes / chunk, 1, most_chunks);
  };
  const std::size_t first = chunks_at(schedule.min_size.value);
  for (std::size_t chunks = first; chunks >= chunks_at(schedule.max_size.value - 1); --chunks) {
    const std::string stuck = DryRun{schedule, queue.slots, chunks}.stuck_steps();
    if (stuck.empty()) continue;
    const Bytes from{queue.slot_bytes / (chunks + 1) * schedule.chunks};
    return fmt::format(
        "MSCCL hangs{}, because a queue of the protocol {} holds only {} transfers{}",
        chunks == first ? "" : " above " + to_string(from), queue.name, queue.slots, stuck);
  }
  return {};
}

}  // namespace

std::optional<Counterexample> find_fault_in_msccl(const msccl::Schedule& schedule) {
  const auto found = [&](const char* fault, const std::string& text) {
    return Counterexample{fault, schedule.ranks(),
                          0,     detail::counted(schedule.ranks(), "rank") + ": " + text,
                          "",    ""};
  };
  if (!schedule.refusal.empty())
    return found("msccl-limit", "MSCCL refuses the file\n  " + schedule.refusal);
  std::size_t most_chunks = 1;
  for (const msccl::Gpu& gpu : schedule.gpus) {
    for (const ThreadBlock& block : gpu.blocks) {
      if (const std::string fusion = find_harmful_fusion(block); !fusion.empty())
        return found("msccl-limit", "MSCCL does not run the file as it is written\n  " + fusion);
      for (const BlockStep& step : block.steps) most_chunks = std::max(most_chunks, step.chunks);
    }
  }
  if (const std::string hang = find_hang(schedule, most_chunks); !hang.empty())
    return found("deadlock", hang);
  return std::nullopt;
}

bool adds_in_different_orders(const Algorithm& algorithm) {
  if (algorithm.collective != Collective::allreduce) return false;
  const Case what{.ranks = algorithm.schedule->ranks(), .count = algorithm.schedule->chunks};
  return std::ranges::any_of(algorithm.parameters.front().words, [&](const std::string& form) {
    const Choice choice{algorithm, "buffers=" + form};
    try {
      return !Prover{choice, what.ranks, 1}.prove(what);
    } catch (const Failure& failure) {
      return failure.kind == "false-trait";  // `verify` reports any other fault
    } catch (const TooManyOperations&) {
      return true;
    }
  });
}

}  // namespace tutti::verify
