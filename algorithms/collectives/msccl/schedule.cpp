// A schedule as an algorithm: fits a call's buffers to the schedule's chunks.
#include "algorithms/collectives/msccl/schedule.hpp"

#include <fmt/core.h>

#include "algorithms/base/text.hpp"
#include "algorithms/collectives/msccl/interpreter.hpp"
#include "algorithms/collectives/msccl/plan.hpp"

namespace tutti::msccl {
namespace {

std::size_t chunk_length(const Schedule& schedule, std::size_t count) {
  return (count + schedule.chunks - 1) / schedule.chunks;
}

// Copies block by block. Where those of `to` are longer, their elements are repeated to fill them.
Task copy_blocks(Channel channel, Slice to, Slice from, std::size_t blocks) {
  if (to.buffer == from.buffer) co_return;
  if (to.count == from.count) co_return co_await channel.copy(to, from);
  for (std::size_t i = 0; i < blocks; ++i) {
    const Slice block = to.part(i, blocks);
    std::size_t filled = std::min(to.count, from.count) / blocks;
    co_await channel.copy(block.sub(0, filled), from.part(i, blocks).sub(0, filled));
    for (; filled < block.count; filled *= 2) {
      const std::size_t more = std::min(filled, block.count - filled);
      co_await channel.copy(block.sub(filled, more), block.sub(0, more));
    }
  }
}

Task run_schedule(Channel channel, Arguments arguments) {
  const Schedule* schedule = arguments.choice->algorithm().schedule.get();
  const Slice data = arguments.data;
  if (data.count == 0) co_return;
  const auto blocks_in = [&](Buffer buffer) -> std::size_t {
    return schedule->is_one_block(buffer) ? 1 : schedule->blocks();
  };
  const auto within = [&](Slice whole, Buffer buffer) {
    return schedule->is_one_block(buffer) ? whole.part(channel.rank(), channel.size()) : whole;
  };
  const bool is_alltoall = schedule->collective == Collective::alltoall;
  const Slice given = is_alltoall ? arguments.input : within(data, Buffer::input);
  const Slice wanted = within(data, Buffer::output);

  const std::size_t length = chunk_length(*schedule, data.count);
  const std::size_t padded = length * schedule->chunks;
  const bool in_place = arguments.choice->word("buffers") == "in-place";
  // Out of place, the output must start unwritten, and only that of an alltoall does.
  const bool stages_output = padded != data.count || (!in_place && !is_alltoall);
  const bool stages_input = padded != data.count && !in_place;
  const Scratch output_stage = channel.scratch(stages_output ? padded : 0);
  const Scratch input_stage = channel.scratch(stages_input ? padded : 0);
  const Slice whole = stages_output ? output_stage.slice() : data;
  Buffers buffers{given, within(whole, Buffer::output), length};
  if (in_place) buffers.input = within(whole, Buffer::input);
  if (stages_input) buffers.input = within(input_stage, Buffer::input);

  co_await copy_blocks(channel, buffers.input, given, blocks_in(Buffer::input));
  co_await interpret(channel, schedule, buffers);
  co_await copy_blocks(channel, wanted, buffers.output, blocks_in(Buffer::output));
}

Cost schedule_cost(const Shape& shape, const Choice& choice) {
  const Schedule* schedule = choice.algorithm().schedule.get();
  const std::size_t chunk = chunk_length(*schedule, shape.count) * shape.element_size.value;
  Cost cost;
  for (const Gpu& gpu : schedule->gpus) {
    for (const ThreadBlock& block : gpu.blocks) {
      for (const BlockStep& step : block.steps) {
        if (step.action.sends && chunk > 0)
          cost = cost + Cost{1, static_cast<double>(step.chunks * chunk)};
      }
    }
  }
  return cost;
}

std::string schedule_refusal(const Shape& shape, const Choice& choice) {
  const Rank ranks = choice.algorithm().schedule->ranks();
  if (shape.ranks() != ranks) return "the schedule is for " + detail::counted(ranks, "rank");
  if (has_blocks(shape.collective) && !shape.equal_blocks) return "a schedule needs equal blocks";
  return {};
}

}  // namespace

Algorithm algorithm_of(std::string name, Schedule schedule) {
  plan(schedule);
  std::vector<std::string> forms;
  if (schedule.in_place) forms.emplace_back("in-place");
  if (schedule.out_of_place) forms.emplace_back("out-of-place");
  Algorithm algorithm{
      .collective = schedule.collective,
      .name = std::move(name),
      .run = run_schedule,
      .summary =
          fmt::format("an MSCCL schedule of {} on {}", detail::counted(schedule.chunks, "chunk"),
                      detail::counted(schedule.ranks(), "rank")),
      .parameters = {{.name = "buffers",
                      .kind = Parameter::Kind::word,
                      .default_value = forms.front(),
                      .help = "whether the schedule's input and output are one buffer",
                      .words = forms}},
      .cost = schedule_cost,
      .refusal = schedule_refusal};
  // With one element a chunk, a counterexample counts in chunks.
  algorithm.samples = {.ranks = {schedule.ranks()},
                       .counts = {schedule.chunks / schedule.blocks()}};
  algorithm.schedule = std::make_shared<const Schedule>(std::move(schedule));
  return algorithm;
}

}  // namespace tutti::msccl
