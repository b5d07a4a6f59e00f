#include "verify/symbolic/history.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace tutti::verify {
namespace {

constexpr std::size_t max_steps_traced = 256;

// A step, and which of its elements, counted from its first.
using Involved = std::map<StepId, std::size_t>;

void add_writer(const Trace& trace, Source read, Involved& involved) {
  for (StepId id = read.step; id-- > 0;) {
    const Step& step = trace.steps[id];
    if (step.storage != read.storage || step.sends() || read.offset < step.offset ||
        read.offset >= step.offset + step.count)
      continue;
    involved.emplace(id, read.offset - step.offset);
    return;
  }
}

Involved trace_back(const Trace& trace, StepId last, std::size_t element) {
  // If the step wrote to another place, its first element has to stand for that one.
  const std::size_t own_index = element - trace.steps[last].offset;
  Involved open{{last, own_index < trace.steps[last].count ? own_index : 0}};
  Involved done;
  while (!open.empty() && done.size() < max_steps_traced) {
    const auto [id, index] = *open.rbegin();
    open.erase(id);
    if (!done.emplace(id, index).second) continue;
    const Step& step = trace.steps[id];
    if (!step.sends() && step.partner != no_step) open.emplace(step.partner, index);
    if (step.sends() || step.kind == detail::Operation::Kind::recv_combine)
      add_writer(trace, {id, step.storage, step.offset + index}, open);
    for (const Source& source : std::ranges::equal_range(trace.sources, id, {}, &Source::step))
      add_writer(trace, {id, source.storage, source.offset + index}, open);
  }
  return done;
}

std::vector<StepId> misplaced(const Trace& trace, Rank rank, std::size_t element) {
  for (StepId id = 0; id < trace.steps.size(); ++id) {
    const Step& step = trace.steps[id];
    if (step.sends() || step.partner == no_step || trace.rank_of(id) != rank) continue;
    const Step& sent = trace.steps[step.partner];
    if (std::string_view{sent.buffer} == "data" && sent.offset != step.offset &&
        std::string_view{step.buffer} == "data" && element >= sent.offset &&
        element < sent.offset + sent.count)
      return {step.partner, id};
  }
  return {};
}

}  // namespace

std::vector<StepId> history_of(const Fault& fault, const Trace& trace, std::size_t limit) {
  if (fault.steps.empty()) return misplaced(trace, fault.rank, *fault.element);
  const StepId last = fault.steps.front();
  const Involved involved = trace_back(trace, last, *fault.element);
  // The value passed a rank without taking its contribution, or changed its place in a message.
  const auto is_suspect = [&](StepId id) {
    const Step& step = trace.steps[id];
    if (fault.lacks) return trace.rank_of(id) == *fault.lacks;
    return step.partner != no_step && trace.steps[step.partner].offset != step.offset;
  };
  std::vector<StepId> steps;
  for (const auto& [id, index] : std::views::reverse(involved)) steps.push_back(id);
  std::ranges::stable_partition(steps, [&](StepId id) { return id == last || is_suspect(id); });
  steps.resize(std::min(steps.size(), limit));
  // A receive may be posted long before its message is sent.
  std::ranges::sort(steps, {}, [&](StepId id) {
    const Step& step = trace.steps[id];
    const bool receives = !step.sends() && step.partner != no_step;
    return std::pair{receives ? std::max(id, step.partner) : id, receives};
  });
  return steps;
}

}  // namespace tutti::verify
