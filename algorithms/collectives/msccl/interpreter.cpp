#include "algorithms/collectives/msccl/interpreter.hpp"

#include <array>

#include "algorithms/runtime/origin.hpp"
#include "algorithms/runtime/strand_event.hpp"

namespace tutti::msccl {
namespace {

// What the thread blocks of one rank share.
struct Device {
  Slice slice_of(Chunk first, std::size_t chunks) const {
    return buffers[static_cast<std::size_t>(first.buffer)].sub(first.index * chunk_length,
                                                               chunks * chunk_length);
  }

  const Gpu* gpu;
  std::array<Slice, 3> buffers;
  std::size_t chunk_length;
  std::vector<detail::StrandEvent> events;
};

// Most steps do not wait for their sends, so the requests and their buffers are kept until the
// thread block ends.
struct Outbox {
  std::vector<Scratch> held;
  std::vector<Request> sends;
};

Task run_step(Channel channel, const Device* device, const ThreadBlock* block,
              const BlockStep* step, Outbox* outbox) {
  const Action action = step->action;
  const Slice source = device->slice_of(step->source, step->chunks);
  const Slice destination = device->slice_of(step->destination, step->chunks);
  const auto room = [&] {
    return outbox->held.emplace_back(channel.scratch(source.count)).slice();
  };
  const bool is_in_place =
      action.stores && source.buffer == destination.buffer && source.offset == destination.offset;

  Slice result = action.stores ? destination : source;
  if (action.receives && !action.reads) {
    co_await channel.recv(block->receive_peer, result);
  } else if (action.receives && is_in_place) {
    co_await channel.recv_combine(block->receive_peer, result, Order::incoming_first);
  } else if (action.receives) {
    const Slice incoming = room();
    if (!action.stores) result = incoming;
    co_await channel.recv(block->receive_peer, incoming);
    co_await channel.combine(result, incoming, source);
  } else if (action.accumulates) {
    co_await channel.combine(result, result, source);
  } else if (action.stores) {
    co_await channel.copy(result, source);
  }
  if (!action.sends) co_return;
  if (block->adapter > 0) {
    channel = channel.via((block->adapter - 1) % Channel::max_adapters,
                          (block->adapter - 1) / Channel::max_adapters);
  }
  const Slice outgoing = step->sends_copy ? room() : result;
  if (step->sends_copy) co_await channel.copy(outgoing, result);
  outbox->sends.push_back(channel.send(block->send_peer, outgoing));
  if (step->awaits_send) co_await outbox->sends.back();
}

Task run_thread_block(Channel lane, Device* device, const ThreadBlock* block) {
  Outbox outbox;
  for (const BlockStep& step : block->steps) {
    if (step.awaits) {
      const BlockStep& awaited = device->gpu->blocks[step.awaits->block].steps[step.awaits->step];
      co_await device->events[*awaited.event];
    }
    co_await run_step(labelled(lane, step.label.c_str()), device, block, &step, &outbox);
    if (step.event) device->events[*step.event].set();
  }
  for (const Request& send : outbox.sends) {
    if (send.active()) co_await send;
  }
}

}  // namespace

Task interpret(Channel channel, const Schedule* schedule, Buffers buffers) {
  const Gpu& gpu = schedule->gpus[channel.rank()];
  const Scratch scratch = channel.scratch(gpu.scratch_chunks * buffers.chunk_length);
  Device device{&gpu,
                {buffers.input, buffers.output, scratch},
                buffers.chunk_length,
                std::vector(gpu.events, detail::StrandEvent{channel})};
  std::vector<detail::Strand> strands;
  strands.reserve(gpu.blocks.size());
  for (const ThreadBlock& block : gpu.blocks) {
    strands.emplace_back(channel, run_thread_block(channel.lane(block.channel, schedule->channels),
                                                   &device, &block));
  }
  for (detail::Strand& strand : strands) co_await strand;
}

}  // namespace tutti::msccl
