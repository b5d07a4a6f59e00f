#include "sim/predict/streamed_step.hpp"

#include <map>

#include "algorithms/runtime/pool.hpp"
#include "sim/predict/sizes_only_rank.hpp"

namespace tutti::sim {

Task SizesOnlyRank::take(const StreamStep& stream, double weight) {
  using enum StreamedStep::Kind;
  const auto read = stream.open(job_rank_);
  std::map<Handle, Background> under_way;
  for (StreamedStep step; read(step);) {
    if (step.kind == compute) {
      const ComputeStep gap{step.time, step.label};
      co_await take(gap, weight);
    } else if (step.kind == wait) {
      const auto started = under_way.find(step.handle.value_or(0));
      if (started == under_way.end()) continue;
      co_await finish_streamed(started->second);
      under_way.erase(started);
    } else {
      while (!background_.empty() && background_.front().task.done()) background_.pop_front();
      Background& started = step.handle ? under_way[*step.handle] : background_.emplace_back();
      started.label = step.label;
      scheduler().restart_cause();
      started.task = perform_streamed(started.call, step);
      started.task.start();
    }
  }
  for (auto& each : under_way) co_await finish_streamed(each.second);
}

Task SizesOnlyRank::finish_streamed(Background& started) {
  const Seconds since = now();
  waits_in = started.label;
  co_await started.task;
  record_exposed(started.label, since);
}

Task SizesOnlyRank::perform_streamed(ActiveCall& call, StreamedStep step) {
  const Seconds start = now();
  call.endpoint = this;
  call.model = {.costs = &simulation().host_costs, .traffic = &job_->traffic[step.label]};
  if (step.kind == StreamedStep::Kind::collective) {
    // The context holds further bits of the call's number, so no call has to wait for a slot.
    constexpr std::uint32_t contexts = UINT32_MAX / max_streamed_communicators;
    call.group = step.group;
    call.context = (step.communicator * contexts) + (step.tag / detail::Call::slots % contexts);
    call.slot = step.tag % detail::Call::slots;
    call.signature.sequence = step.tag;
    const Rank position = step.group->rank_of(job_rank_);
    const ResolvedCall& what = step.call->by_group.front();
    const Arguments arguments = call.prepare(*step.call, {0, position});
    begin(call);
    if (what.costs.launch().value > 0) co_await delay(call, what.costs.launch());
    co_await what.choice.run({call, *step.group, position}, arguments);
  } else {
    co_await post_streamed(call, step);
  }
  if (step.is_counted) record_call(step.label, 1, start, step.in_background);
}

Request SizesOnlyRank::post_streamed(ActiveCall& call, const StreamedStep& step) {
  using Kind = detail::Operation::Kind;
  const auto tag = static_cast<int>(step.tag);
  call.group = job_->plan.world.get();
  call.state = &call.model;
  call.signature = {
      .count = step.size.value, .root = tag, .kind = detail::Signature::Kind::message};
  call.data.count = step.size.value;
  auto* operation = new (detail::take_block(sizeof(detail::Operation)))
      detail::Operation{.call = &call,
                        .kind = step.kind == StreamedStep::Kind::send ? Kind::send : Kind::recv,
                        .peer = step.peer,
                        .tag = detail::message_tag_of(step.communicator, tag),
                        .data = call.data.whole(),
                        .site = std::source_location::current()};
  Request request{operation};
  post(*operation);
  return request;
}

}  // namespace tutti::sim
