// Finds when a step starts each collective, and when it needs the result. A trace does not state
// which kernel depends on which, so that is inferred from when the GPU was idle.
#include "scenarios/spec/recordings/torch_step.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/workload/workload_checks.hpp"

namespace tutti::scenarios {
namespace {

using TraceSpan = TorchTrace::Span;
using Activity = TorchTrace::Activity;
using NcclKernel = TorchTrace::NcclKernel;

// A kernel that has not started this many microseconds after its launch is held back.
constexpr double max_launch_latency = 30;

double asked_at(const Activity& activity) { return activity.launch.value_or(activity.start); }

Collective collective_named(const std::string& name) {
  using enum Collective;
  static constexpr auto prefixes = std::to_array<std::pair<std::string_view, Collective>>(
      {{"allreduce", allreduce},
       {"barrier", allreduce},  // PyTorch runs an NCCL barrier as an allreduce
       {"allgather", allgather},
       {"reducescatter", reduce_scatter},
       {"alltoall", alltoall},
       {"broadcast", broadcast},
       {"reduce", reduce},
       {"gather", gather},
       {"scatter", scatter}});
  std::string plain = detail::to_lower(name);
  std::erase(plain, '_');
  for (const auto& [prefix, collective] : prefixes) {
    if (plain.starts_with(prefix)) return collective;
  }
  throw InputError(fmt::format(
      "the trace has a call of '{}', which is not a collective. One rank's trace does not "
      "show what the other end does, so it cannot stand for all ranks; the study "
      "'training' models a pipeline",
      name));
}

// The type, and how many of its elements make one of PyTorch's: two for a complex number.
std::pair<Type, std::uint64_t> type_named(const std::string& name) {
  using enum Type;
  static constexpr auto types =
      std::to_array<std::pair<std::string_view, Type>>({{"Float", float32},
                                                        {"Double", float64},
                                                        {"Half", float16},
                                                        {"BFloat16", bfloat16},
                                                        {"Long", int64},
                                                        {"Int", int32},
                                                        {"Short", int16},
                                                        {"Char", int8},
                                                        {"Byte", uint8},
                                                        {"Bool", uint8},
                                                        {"UInt16", uint16},
                                                        {"UInt32", uint32},
                                                        {"UInt64", uint64}});
  if (name.starts_with("Float8")) return {uint8, 1};
  const bool is_complex = name.starts_with("Complex");
  for (const auto& [known, type] : types) {
    if (known == name.substr(is_complex ? 7 : 0)) return {type, is_complex ? 2 : 1};
  }
  throw InputError(fmt::format("the trace lacks sizes: a call has the unknown dtype '{}'", name));
}

TorchStep::Group group_of(const TorchTrace::Call& call, Rank ranks) {
  const Rank size = call.group_size > 0 ? call.group_size : static_cast<Rank>(call.members.size());
  if (size == ranks || size == 1) return {1, size};
  const std::vector<Rank>& members = call.members;
  if (size == 0 || members.size() < 2) {
    throw InputError(fmt::format(
        "the trace lacks the 'Group size' or the 'Process Group Ranks' of a call of '{}'",
        call.collective));
  }
  const Rank stride = members[1] - members[0];
  const auto is_irregular = [&](Rank one, Rank next) { return next - one != stride; };
  if (stride <= 0 || ranks % (std::int64_t{stride} * size) != 0 ||
      std::ranges::adjacent_find(members, is_irregular) != members.end()) {
    throw InputError(fmt::format(
        "the trace does not match up: groups like that of {} which starts with {} and {} do not "
        "divide {} evenly, and the trace lacks the groups of the other ranks",
        detail::counted(size, "rank"), members[0], members[1], detail::counted(ranks, "rank")));
  }
  return {stride, size};
}

TorchStep::Call call_of(const NcclKernel& kernel, Rank ranks) {
  if (!kernel.call || (!kernel.call->in_count && !kernel.call->out_count)) {
    throw InputError(fmt::format(
        "the trace lacks sizes: neither the kernel {} nor its record_param_comms has 'Collective "
        "name' and 'In msg nelems'. Profile with a current PyTorch and record_shapes=True",
        kernel.name.substr(0, kernel.name.find('('))));
  }
  const TorchTrace::Call& stated = *kernel.call;
  const Collective collective = collective_named(stated.collective);
  const auto [type, parts] = type_named(stated.type);
  const TorchStep::Group group = group_of(stated, ranks);
  const auto in = static_cast<double>(stated.in_count.value_or(0));
  const auto out = static_cast<double>(stated.out_count.value_or(0));
  double count = std::max(in, out);
  if (collective == Collective::allgather || collective == Collective::gather)
    count = in > 0 ? in * group.size : out;
  if (collective == Collective::reduce_scatter || collective == Collective::scatter)
    count = out > 0 ? out * group.size : in;
  const double bytes = count * static_cast<double>(parts * element_of(type).size);
  if (bytes > static_cast<double>(max_step_size.value))
    throw InputError(fmt::format("a call is above the limit of {}", to_string(max_step_size)));
  return {collective, type, {static_cast<std::uint64_t>(bytes)}, group};
}

// The work that the host launched during one step. The GPU may run it later.
class TracedStep {
 public:
  TracedStep(const TorchTrace& trace, const TraceSpan& on_host)
      : trace_(&trace), on_host_(on_host), start_(on_host.start), end_(on_host.end) {
    const auto collect = [&](const auto& all, auto& own) {
      for (const auto& activity : all) {
        if (asked_at(activity) < on_host.start) {
          start_ = std::max(start_, activity.end);
        } else if (asked_at(activity) < on_host.end) {
          own.push_back(&activity);
          end_ = std::max(end_, activity.end);
        }
      }
    };
    collect(trace.compute, compute_);
    collect(trace.kernels, kernels_);
    end_ = std::max(start_, end_);
  }

  std::size_t calls() const { return kernels_.size(); }
  double length() const { return end_ - start_; }

  TorchStep resolve(Rank ranks) {
    busy_until_ = {start_};
    for (const Activity* activity : compute_) {
      busy_until_.push_back(std::max(busy_until_.back(), activity->end));
      compute_streams_.insert(activity->stream);
    }
    std::vector<double> needed;
    for (const NcclKernel* kernel : kernels_) {
      const std::optional<double> awaited = awaited_at(*kernel);
      needed.push_back(add_stall(*kernel) ? kernel->end : needed_at(*kernel, awaited));
    }
    merge_stalls();
    TorchStep step{trace_->rank,      ranks,
                   on_host_.name,     trace_->steps.size(),
                   {1e-6 * length()}, compute_until(end_)};
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      TorchStep::Call& call = step.calls.emplace_back(call_of(*kernels_[i], ranks));
      call.start = compute_until(kernels_[i]->start);
      call.needed = compute_until(needed[i]);
      const auto later = std::ranges::lower_bound(kernels_, needed[i], {}, &NcclKernel::start);
      call.needed_before = std::max<std::size_t>(later - kernels_.begin(), i + 1);
    }
    return step;
  }

 private:
  struct Stall {
    double start = 0;
    double end = 0;
    double earlier = 0;  // the total length of the earlier stalls
  };

  // Returns whether compute waited for the kernel, and notes the stall. If the GPU had queued work
  // but was idle until the kernel ended, that work depends on it.
  bool add_stall(const NcclKernel& kernel) {
    const auto next = std::ranges::lower_bound(compute_, kernel.end, {}, &Activity::start);
    const double idle_from = busy_until_[next - compute_.begin()];
    constexpr double unknown = std::numeric_limits<double>::lowest();
    const double asked = next != compute_.end() ? (*next)->launch.value_or(unknown)
                         : kernel.launch        ? on_host_.end
                                                : unknown;
    const bool holds_back = idle_from < kernel.end && asked + max_launch_latency < kernel.end;
    if (!holds_back && !compute_streams_.contains(kernel.stream)) return false;
    const double from = std::max({kernel.start, idle_from, asked});
    if (from < kernel.end) stalls_.push_back({from, kernel.end});
    return true;
  }

  // The host's waits on a process group are matched with that group's calls, in order.
  std::optional<double> awaited_at(const NcclKernel& kernel) {
    const std::vector<TraceSpan>& waits = trace_->waits;
    for (auto wait = std::ranges::lower_bound(waits, asked_at(kernel), {}, &TraceSpan::start);
         wait != waits.end() && wait->start < on_host_.end; ++wait) {
      const bool is_of_group =
          wait->name.empty() || !kernel.call || wait->name == kernel.call->group;
      if (is_of_group && used_waits_.insert(&*wait).second) return wait->start;
    }
    return std::nullopt;
  }

  // When compute needs the result of a call that it overlapped. Without a wait, the result is
  // assumed to be gradients, which the optimiser needs.
  double needed_at(const NcclKernel& kernel, std::optional<double> awaited) const {
    const std::vector<TraceSpan>& updates = trace_->optimiser_steps;
    const auto update = std::ranges::lower_bound(updates, asked_at(kernel), {}, &TraceSpan::start);
    const double on_host = awaited.value_or(update != updates.end() ? update->start : end_);
    const auto first = std::find_if(
        std::ranges::lower_bound(compute_, std::max(on_host, kernel.end), {}, &Activity::start),
        compute_.end(), [&](const Activity* each) { return asked_at(*each) >= on_host; });
    return first != compute_.end() ? (*first)->start : end_;
  }

  void merge_stalls() {
    std::ranges::sort(stalls_, {}, &Stall::start);
    double covered = start_;
    double earlier = 0;
    for (Stall& stall : stalls_) {
      stall = {std::max(stall.start, covered), std::max(stall.end, covered), earlier};
      earlier += stall.end - stall.start;
      covered = stall.end;
    }
  }

  Seconds compute_until(double time) const {
    time = std::clamp(time, start_, end_);
    const auto after = std::ranges::upper_bound(stalls_, time, {}, &Stall::start);
    if (after == stalls_.begin()) return {1e-6 * (time - start_)};
    const Stall& last = *(after - 1);
    return {1e-6 * (last.start - start_ - last.earlier + std::max(time - last.end, 0.0))};
  }

  const TorchTrace* trace_;
  TraceSpan on_host_;
  double start_;  // on the GPU
  double end_;
  std::vector<const Activity*> compute_;
  std::vector<const NcclKernel*> kernels_;
  std::vector<double> busy_until_;  // before each of `compute_`, and after the last
  std::set<std::int64_t> compute_streams_;
  std::set<const TraceSpan*> used_waits_;
  std::vector<Stall> stalls_;
};

TraceSpan whole_of(const TorchTrace& trace) {
  TraceSpan whole{std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()};
  const auto include = [&](const Activity& activity) {
    whole = {std::min(whole.start, asked_at(activity)), std::max(whole.end, activity.end)};
  };
  std::ranges::for_each(trace.compute, include);
  std::ranges::for_each(trace.kernels, include);
  return whole;
}

}  // namespace

TorchStep typical_step_of(const TorchTrace& trace) {
  constexpr std::size_t max_traced_steps = 1000;
  if (trace.kernels.empty()) {
    throw InputError(
        "the trace has no NCCL kernel, so it lacks the job's communication. Profile with "
        "ProfilerActivity.CUDA, or record a job on tutti's backend with TUTTI_RECORD");
  }
  if (trace.ranks == 0)
    throw InputError("the trace lacks the 'world_size' of its 'distributedInfo'");
  if (trace.steps.size() > max_traced_steps)
    throw InputError("a trace has a limit of " + detail::counted(max_traced_steps, "step"));
  std::vector<TracedStep> steps;
  for (const TraceSpan& step : trace.steps) steps.emplace_back(trace, step);
  if (steps.empty()) steps.emplace_back(trace, whole_of(trace));
  const std::size_t most = std::ranges::max_element(steps, {}, &TracedStep::calls)->calls();
  if (most == 0) throw InputError("the trace has no NCCL kernel within a ProfilerStep");
  if (most > max_steps / 4)
    throw InputError("a step has a limit of " + detail::counted(max_steps / 4, "NCCL kernel"));
  std::erase_if(steps, [&](const TracedStep& step) { return step.calls() < most; });
  std::ranges::stable_sort(steps, {}, &TracedStep::length);
  return steps[(steps.size() - 1) / 2].resolve(trace.ranks);
}

}  // namespace tutti::scenarios
