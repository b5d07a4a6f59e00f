// Joins the passes of all pipeline stages into one workload.
#include <algorithm>

#include "scenarios/spec/training/layout.hpp"
#include "scenarios/spec/training/memory.hpp"
#include "scenarios/spec/training/steps.hpp"
#include "sim/model/network.hpp"

namespace tutti::scenarios {
namespace {

// A workload has one list of steps for all ranks, and a repeat may have a count for each stage. So
// each run of equal items becomes a repeat, which the stages that have the same run next share.
template <class ItemOf, class StepsOf>
StepList for_all_stages(std::size_t stages, std::size_t length, const ItemOf& item_of,
                        const StepsOf& steps_of) {
  std::vector<std::size_t> done(stages);
  StepList steps;
  for (auto behind = done.begin(); *behind < length; behind = std::ranges::min_element(done)) {
    const auto item = item_of(behind - done.begin(), *behind);
    std::vector<std::size_t> counts(stages);
    for (std::size_t stage = 0; stage < stages; ++stage) {
      for (; done[stage] < length && item_of(stage, done[stage]) == item; ++done[stage])
        ++counts[stage];
    }
    StepList body = steps_of(item);
    if (std::ranges::count(counts, counts.front()) == std::ssize(counts) || body.empty()) {
      steps = std::move(steps) + repeated(counts.front(), body);
    } else {
      steps.push_back({Workload::Repeat{std::move(counts), std::move(body), {"pp"}}});
    }
  }
  return steps;
}

struct PipelineSlot {
  std::optional<LayerChunk> forward;
  std::optional<LayerChunk> backward;
  bool reduces = false;

  friend bool operator==(const PipelineSlot&, const PipelineSlot&) = default;
};

PipelineSlot slot_of(const PipelineSchedule& schedule, std::size_t stage, std::size_t index) {
  PipelineSlot slot;
  if (index < schedule.passes())
    slot.forward = schedule.chunks()[schedule.forward_chunk(stage, index)];
  const std::size_t warmup = schedule.warmup(stage);
  if (index >= warmup && index - warmup < schedule.passes()) {
    slot.backward = schedule.chunks()[schedule.backward_chunk(stage, index - warmup)];
    slot.reduces = schedule.reduces(index - warmup);
  }
  return slot;
}

Workload workload_of(const Transformer& model, const PipelineSchedule& schedule,
                     const topology::GpuModel& gpu) {
  const StepWriter writer{model, gpu};
  const std::size_t stages = model.of.pp;
  const auto slots = [&](std::size_t from, std::size_t to) {
    return for_all_stages(
        stages, to - from,
        [&](std::size_t stage, std::size_t i) { return slot_of(schedule, stage, from + i); },
        [&](const PipelineSlot& slot) {
          return (slot.forward ? writer.forward(*slot.forward) : StepList{}) +
                 (slot.backward ? writer.backward(*slot.backward, slot.reduces) : StepList{});
        });
  };
  // After the first stage's warm-up the slots repeat, but for a last period that alone reduces.
  const std::size_t warmup = schedule.warmup(0);
  const std::size_t period = schedule.period();
  std::size_t periods = (schedule.passes() - warmup) / period;
  if (periods > 0 && schedule.reduces(period - 1) != schedule.reduces(schedule.passes() - 1))
    --periods;
  const std::size_t steady_end = warmup + (periods * period);
  StepList steps = slots(0, warmup);
  if (periods > 0) steps = std::move(steps) + repeated(periods, slots(warmup, warmup + period));
  steps = std::move(steps) + slots(steady_end, schedule.passes() + warmup);
  if (stages > 1) steps = std::move(steps) + writer.await_reductions();
  return {writer.groups(),
          std::move(steps) +
              for_all_stages(
                  stages, 1,
                  [&](std::size_t stage, std::size_t) { return model.weights_on(schedule, stage); },
                  [&](Weights weights) { return writer.update(weights); })};
}

}  // namespace
}  // namespace tutti::scenarios

namespace tutti {

TrainingStep plan_training(const Training& training, const PlacedJob& job) {
  using namespace scenarios;
  const Training layout = completed(training, job);
  const Transformer model{layout};
  const PipelineSchedule schedule{layout};
  TrainingStep step{
      .training = layout,
      .workload = workload_of(model, schedule, topology::host_model(job.cluster()).gpus),
      .parameters = model.parameters(),
      .tokens = as_real(layout.batch) * as_real(layout.sequence),
      .memory = memory_of(model, schedule),
      .flops = flops_of(layout)};
  step.state_per_gpu = std::ranges::max(step.memory, {}, &StageMemory::state).state;
  step.memory_per_gpu = step.memory[fullest_stage(step.memory)].total();
  step.fits = fits_in_gpu(step.memory_per_gpu, job.cluster());
  return step;
}

}  // namespace tutti
