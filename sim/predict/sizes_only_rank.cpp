#include "sim/predict/sizes_only_rank.hpp"

#include <algorithm>

#include "algorithms/runtime/pool.hpp"

namespace tutti::sim {
namespace {

detail::Operation& new_timed_operation(const detail::Call& call) {
  return *new (detail::take_block(sizeof(detail::Operation)))
      detail::Operation{.call = &call, .kind = detail::Operation::Kind::copy};
}

// Context 0 is for flows and protocols. A split has one for collectives and one for transfers.
std::uint32_t context_of(std::size_t split, bool for_transfers) {
  return static_cast<std::uint32_t>(1 + (2 * split) + (for_transfers ? 1 : 0));
}

}  // namespace

SizesOnlyRank::SizesOnlyRank(Simulation& simulation, JobRun& job, Rank rank, Representative* role)
    : SimulatedEndpoint(simulation, job.first_rank + rank),
      job_(&job),
      job_rank_(rank),
      role_(role),
      task_(take_all()),
      poller_(job.may_poll ? std::make_unique<Poller>() : nullptr) {
  job.plan.for_each_step(
      rank, [&](const PlanStep& /*step*/, double times) { simulation.tally.steps += times; });
}

void SizesOnlyRank::post(detail::Operation& operation) {
  operation.peer += job_->first_rank;
  if (role_ != nullptr && !operation.sends()) {
    const Representative::StandIn& pair = role_->stand_in_for(operation.peer);
    operation.peer = pair.from;
    return simulation().transfers.receive(pair.to, operation);
  }
  SimulatedEndpoint::post(operation);
  if (operation.weight.shortened == 0 || !operation.sends()) return;
  const auto& call = static_cast<const ActiveCall&>(*operation.call);
  if (!call.rest) return;
  auto part = std::ranges::find_if(call.left_out, [&](const LeftOut& each) {
    return each.peer == operation.peer && each.adapter == operation.adapter;
  });
  if (part == call.left_out.end())
    part = call.left_out.insert(part, {operation.peer, operation.adapter});
  part->bytes += (call.sampling->segments_per_sample() - 1) * operation.weight.steps() *
                 static_cast<double>(operation.data.count * call.element.size);
}

// As in tutti::simulate, a test takes time. After many failed tests, the rank waits for a
// completion.
bool SizesOnlyRank::test(detail::Operation& operation) {
  constexpr int max_timed_tests = 64;
  if (operation.done || !poller_) return operation.done;
  if (++poller_->failed_tests <= max_timed_tests) wake_after(time_of_a_poll);
  poller_->paused = true;
  poller_->fiber.pause();
  if (operation.done) poller_->failed_tests = 0;
  return operation.done;
}

void SizesOnlyRank::wake() {
  if (finished) return;
  if (!poller_) return proceed();
  if (std::exchange(poller_->paused, false)) {
    poller_->fiber.resume();
  } else {
    poller_->failed_tests = 0;
    poller_->fiber.start([this] {
      try {
        proceed();
      } catch (const std::exception&) {
        poller_->error = std::current_exception();
      }
    });
  }
  if (poller_->error) std::rethrow_exception(poller_->error);
}

void SizesOnlyRank::wake_after(Seconds delay) {
  scheduler().set_timer(rank(), nullptr, {}, delay, &CriticalPath::straggling);
}

void SizesOnlyRank::proceed() {
  task_.start();
  resume_ready();
  if (!task_.done()) return;
  finished = true;
  finish = now();
  path = scheduler().cause();
  task_ = {};
}

Task SizesOnlyRank::take_all() {
  co_await take(job_->plan.steps, 1);
  co_await wait_for_background([](const Background&) { return true; });
}

Task SizesOnlyRank::take(const PlanSteps& steps, double weight) {
  for (const PlanStep& step : steps) {
    Task task = std::visit([&](const auto& each) { return take(each, weight); }, step);
    co_await task;
    simulation().tally.steps_done += weight;
  }
}

Task SizesOnlyRank::take(const CallStep& step, double weight) { return communicate(step, weight); }

Task SizesOnlyRank::take(const TransferStep& step, double weight) {
  return communicate(step, weight);
}

Task SizesOnlyRank::take(const ComputeStep& step, double weight) {
  const detail::Call call{.endpoint = this};
  const Seconds start = now();
  co_await delay(call, weight * slowdown * step.time);
  computed += now() - start;
  record_call(step.label, weight, start, /*in_background=*/false);
}

Task SizesOnlyRank::take(const WaitStep& step, double /*weight*/) {
  return wait_for_background(
      [handle = step.handle](const Background& each) { return each.handle == handle; });
}

Task SizesOnlyRank::take(const FlowStep& step, double weight) {
  ActiveCall call = new_call(weight);
  const Channel channel = open_protocol(call, {2 * step.size.value});
  co_await bisection::time_round(channel, call.data.whole(), job_->partners_of(step, job_rank_),
                                 step.reps, &incoming);
}

Task SizesOnlyRank::take(const ProtocolStep& step, double weight) {
  ActiveCall call = new_call(weight);
  const Channel channel = open_protocol(call, step.size);
  co_await step.run(channel, call.data.whole());
}

Task SizesOnlyRank::take(const RepeatStep& step, double weight) {
  const std::size_t count = job_->plan.iterations_of(step, job_rank_);
  const std::size_t samples = job_->samples_of(step, count, outer_samples_);
  const std::size_t outer = outer_samples_;
  if (step.may_sample) outer_samples_ *= samples;
  for (std::size_t i = 0; i < samples; ++i)
    co_await take(step.steps, weight * static_cast<double>(count) / static_cast<double>(samples));
  outer_samples_ = outer;
}

template <class Communication>
Task SizesOnlyRank::communicate(const Communication& step, double weight) {
  ActiveCall call = call_for(step, weight);
  call.model.traffic = &job_->traffic[step.label];
  // As in a real job, a collective waits for the earlier one that still holds its slot.
  if (std::is_same_v<Communication, CallStep> && !background_.empty()) {
    co_await wait_for_background([&call](const Background& earlier) {
      return earlier.call.context == call.context && earlier.call.slot == call.slot;
    });
  }
  scheduler().restart_cause();
  if (!step.handle) {
    const Seconds start = now();
    waits_in = step.label;
    co_await perform(call, step);
    record_exposed(step.label, start);
    co_return;
  }
  while (!background_.empty() && background_.front().task.done()) background_.pop_front();
  background_.push_back({std::move(call), *step.handle, step.label});
  Background& started = background_.back();
  started.task = perform(started.call, step);
  started.task.start();
}

SizesOnlyRank::ActiveCall SizesOnlyRank::new_call(double weight, std::size_t split) {
  const Split& groups = job_->plan.splits[split];
  return {{{.endpoint = this,
            .group = groups.groups[groups.member(job_rank_).group],
            .sampling = job_->sampling()},
           {.costs = &simulation().host_costs, .weight = weight}}};
}

SizesOnlyRank::ActiveCall SizesOnlyRank::call_for(const CallStep& step, double weight) {
  const GroupCall& planned = job_->plan.calls[step.call];
  ActiveCall call = new_call(weight, planned.split);
  call.context = context_of(planned.split, /*for_transfers=*/false);
  call.signature.sequence = job_->next_sequence(job_rank_, planned.split);
  call.slot = call.signature.sequence % detail::Call::slots;
  const JobRun::CallSampling sampling = job_->sampling_of(planned);
  call.sampling = sampling.loops;
  call.rest = sampling.rest;
  return call;
}

SizesOnlyRank::ActiveCall SizesOnlyRank::call_for(const TransferStep& step, double weight) {
  ActiveCall call = new_call(weight, step.split);
  call.context = context_of(step.split, /*for_transfers=*/true);
  return call;
}

Channel SizesOnlyRank::open_protocol(ActiveCall& call, Bytes size) const {
  call.signature.kind = detail::Signature::Kind::protocol;
  call.state = &call.model;
  call.data.count = size.value;
  return {call, *call.group, call.group->rank_of(job_rank_)};
}

Task SizesOnlyRank::perform(ActiveCall& call, const CallStep& step) {
  const GroupCall& planned = job_->plan.calls[step.call];
  const Split::Member member = job_->plan.splits[planned.split].member(job_rank_);
  const ResolvedCall& what = planned.by_group[member.group];
  const Seconds start = now();
  const double weight = call.model.weight;
  Representative::LoneCall* lone = lone_call(step);
  if (lone != nullptr && lone->seconds) {
    simulation().tally.progress += weight * simulation().folding.ranks.size_of(rank()) *
                                   what.stated.messages / call.group->size();
    co_await delay(call, weight * *lone->seconds);
  } else {
    if (lone != nullptr) call.model.repeats = lone->times / weight;
    const Arguments arguments = call.prepare(planned, member);
    begin(call);
    if (what.costs.launch().value > 0) co_await delay(call, weight * what.costs.launch());
    co_await what.choice.run({call, *call.group, member.rank}, arguments);
    if (call.rest && call.sampling->skipped_segments()) co_await finish_pipeline(call);
    if (lone != nullptr) lone->seconds = (1 / weight) * (now() - start);
  }
  record_call(step.label, weight, start, step.handle.has_value());
}

Representative::LoneCall* SizesOnlyRank::lone_call(const CallStep& step) const {
  if (role_ == nullptr) return nullptr;
  for (Representative::LoneCall& each : role_->lone_calls) {
    if (each.call == step.call && each.label == step.label) return &each;
  }
  return nullptr;
}

Task SizesOnlyRank::perform(ActiveCall& call, const TransferStep& step) {
  const Channel channel = open_protocol(call, step.size);
  if (!step.peer_at(channel, step.from) && !step.peer_at(channel, step.to)) co_return;
  const Seconds start = now();
  co_await transfer(channel, step, call.data.whole());
  record_call(step.label, call.model.weight, start, step.handle.has_value());
}

Task SizesOnlyRank::finish_pipeline(const ActiveCall& call) {
  std::vector<Request> requests;
  requests.push_back(delay(call, call.model.weight * call.rest.value_or(Seconds{})));
  for (const LeftOut& part : call.left_out) {
    detail::Operation& flow = new_timed_operation(call);
    requests.emplace_back(&flow);
    flow.kind = detail::Operation::Kind::send;
    flow.peer = part.peer;
    flow.adapter = part.adapter;
    simulation().transfers.send_load(rank(), flow, call.model,
                                     {static_cast<std::uint64_t>(part.bytes)});
  }
  for (const Request& request : requests) co_await request;
}

template <class Test>
Task SizesOnlyRank::wait_for_background(Test is_awaited) {
  for (auto each = background_.begin(); each != background_.end();) {
    if (!is_awaited(*each)) {
      ++each;
      continue;
    }
    const Seconds since = now();
    waits_in = each->label;
    co_await each->task;
    record_exposed(each->label, since);
    each = background_.erase(each);
  }
}

Request SizesOnlyRank::delay(const detail::Call& call, Seconds time) {
  detail::Operation& operation = new_timed_operation(call);
  Request request{&operation};
  if (time.value == 0) {
    complete(operation);
  } else {
    scheduler().set_timer(rank(), &operation, {}, time, &CriticalPath::latency);
  }
  return request;
}

void SizesOnlyRank::record_call(Label label, double weight, Seconds start, bool in_background) {
  StepTimes& times = job_->times_of(job_rank_, label);
  times.calls += weight;
  times.seconds += now() - start;
  if (now() == start) return;
  for (const Rank rank : watched) job_->add_to_timeline({rank, label, in_background, start, now()});
}

// Each step restarts the cause, so its straggling is when the rank that held this one up got there.
void SizesOnlyRank::record_exposed(Label label, Seconds since) {
  StepTimes& times = job_->times_of(job_rank_, label);
  const Seconds exposed = now() - since;
  times.exposed += exposed;
  const Seconds waiting = std::min(scheduler().cause().straggling - since, exposed);
  if (waiting > Engine::precision) times.waiting += waiting;
}

}  // namespace tutti::sim
