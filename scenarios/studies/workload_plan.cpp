#include "scenarios/studies/workload_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "algorithms/base/text.hpp"
#include "algorithms/runtime/selector.hpp"
#include "scenarios/spec/checks.hpp"
#include "scenarios/spec/workload/workload_checks.hpp"
#include "scenarios/studies/prediction.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::size_t max_watched_ranks = 16;

std::string in_group(const Workload::Dimensions& names) {
  return names.empty() ? "" : " in " + detail::joined(names, "+");
}

std::string usual_name_of(const Workload::Call& call) {
  const bool sized = call.collective != Collective::barrier && call.matrix.empty();
  return fmt::format("{}{}{}{}", is_uneven(call) ? "uneven " : "", name_of(call.collective),
                     sized ? " of " + to_string(call.size) : "", in_group(call.group));
}

std::string usual_name_of(const Workload::Transfer& transfer) {
  const char* verb = transfer.from == 0 ? "send" : transfer.to == 0 ? "recv" : "shift";
  return fmt::format("{} of {}{}", verb, to_string(transfer.size), in_group(transfer.group));
}

template <class Count>
std::vector<std::size_t> offsets_of(Rank ranks, const Count& count_of) {
  std::vector<std::size_t> offsets{0};
  for (Rank rank = 0; rank < ranks; ++rank) offsets.push_back(offsets.back() + count_of(rank));
  return offsets;
}

sim::UnevenBlocks uneven_blocks(const Workload::Call& call, Rank ranks) {
  const std::size_t element = element_of(call).size;
  sim::UnevenBlocks blocks{.sent{}, .received{}, .may_sample = call.matrix.empty()};
  for (Rank rank = 0; rank < std::ssize(call.matrix); ++rank) {
    blocks.sent.push_back(
        offsets_of(ranks, [&](Rank to) { return call.matrix[rank][to].value / element; }));
    blocks.received.push_back(
        offsets_of(ranks, [&](Rank from) { return call.matrix[from][rank].value / element; }));
  }
  if (!call.matrix.empty()) return blocks;
  const std::size_t count = call.size.value / element;
  const auto hot = static_cast<std::size_t>(call.skew / ranks * static_cast<double>(count));
  const std::size_t other = (count - hot) / (ranks - 1);
  blocks.sent = {offsets_of(ranks, [&](Rank to) { return to == 0 ? hot : other; })};
  blocks.received = {offsets_of(ranks, [&](Rank) { return hot; }),
                     offsets_of(ranks, [&](Rank) { return other; })};
  return blocks;
}

template <class Test>
bool has_step(const std::vector<Workload::Step>& steps, const Test& test) {
  return std::ranges::any_of(steps, [&](const Workload::Step& step) {
    const auto* repeat = std::get_if<Workload::Repeat>(&step.action);
    return repeat != nullptr ? has_step(repeat->steps, test) : test(step);
  });
}

bool is_transfer(const Workload::Step& step) {
  return std::holds_alternative<Workload::Transfer>(step.action);
}

bool lets_ranks_drift(const Workload::Step& step) {
  const auto* call = std::get_if<Workload::Call>(&step.action);
  return call != nullptr ? lets_ranks_run_ahead(call->collective) : is_transfer(step);
}

// Tracks the background calls that the steps leave under way. False if they wait for a call, or
// need a send or a receive, that stands outside them.
bool is_self_contained(const std::vector<Workload::Step>& steps, std::set<std::string>& under_way) {
  return std::ranges::all_of(steps, [&](const Workload::Step& step) {
    if (const auto* wait = std::get_if<Workload::Wait>(&step.action))
      return under_way.erase(wait->name) > 0;
    if (const auto* repeat = std::get_if<Workload::Repeat>(&step.action)) {
      std::set<std::string> inner;
      return is_self_contained(repeat->steps, inner) && inner.empty();
    }
    if (const auto* call = std::get_if<Workload::Call>(&step.action)) under_way.insert(call->async);
    const auto* transfer = std::get_if<Workload::Transfer>(&step.action);
    if (transfer != nullptr) under_way.insert(transfer->async);
    under_way.erase("");
    return transfer == nullptr || transfer->to == -transfer->from;
  });
}

}  // namespace

WorkloadPlan::WorkloadPlan(const WorkloadJob& job, const selection::Tuning* tuning)
    : job_(job),
      tuning_(tuning),
      world_(job.job.placement().group()),
      grid_(job.workload.groups, job.job.ranks()),
      steps_(plan(job.workload.steps, {})) {
  watch(0);
  for (const Straggler& straggler : job.job.placement().stragglers) watch(straggler.rank);
  std::ranges::sort(watched_);
}

sim::JobPlan WorkloadPlan::for_simulator() const {
  sim::JobPlan job{&job_.job.placement(), &world_, &steps_, job_.start, {}, watched_};
  for (const StepResult& label : labels_) job.labels.push_back(label.name);
  return job;
}

sim::Workload WorkloadPlan::plan(const std::vector<Workload::Step>& steps, Times times) {
  sim::Workload planned;
  for (const Workload::Step& step : steps) {
    planned.push_back(std::visit([&](const auto& action) { return plan(action, step.name, times); },
                                 step.action));
    cost_.copies += times.all * grid_.ranks();
    least_steps_ += times.least * grid_.ranks();
  }
  return planned;
}

sim::Step WorkloadPlan::plan(const Workload::Compute& compute, const std::string& name,
                             Times /*times*/) {
  return sim::ComputeStep{compute.time, label_of(name.empty() ? "compute" : name, true)};
}

sim::Step WorkloadPlan::plan(const Workload::Call& call, const std::string& name, Times times) {
  const PlannedCall& known = planned(call);
  cost_ = cost_ + (times.all * known.cost);
  const sim::Label label = label_of(name.empty() ? usual_name_of(call) : name, false);
  for (const sim::CollectiveStep& step : known.call.by_group)
    detail::add_once(labels_[label].algorithms, step.choice.text());
  return sim::GroupStep{&known.call, label, handle_of(call.async)};
}

sim::Step WorkloadPlan::plan(const Workload::Transfer& transfer, const std::string& name,
                             Times times) {
  if (transfer.to != 0) cost_.messages += times.all * grid_.ranks();
  return sim::TransferStep{&split_of(transfer.group),
                           transfer.to,
                           transfer.from,
                           transfer.size,
                           label_of(name.empty() ? usual_name_of(transfer) : name, false),
                           handle_of(transfer.async)};
}

sim::Step WorkloadPlan::plan(const Workload::Wait& wait, const std::string& /*name*/,
                             Times /*times*/) {
  return sim::WaitStep{handle_of(wait.name).value_or(0)};
}

sim::Step WorkloadPlan::plan(const Workload::Repeat& repeat, const std::string& /*name*/,
                             Times times) {
  const auto [least, most] = std::ranges::minmax(repeat.counts);
  const double mean = std::accumulate(repeat.counts.begin(), repeat.counts.end(), 0.0) /
                      static_cast<double>(repeat.counts.size());
  std::set<std::string> under_way;
  const bool may_sample = is_self_contained(repeat.steps, under_way) && under_way.empty() &&
                          (least == most || !has_step(repeat.steps, is_transfer));
  sim::RepeatStep step{
      .counts = repeat.counts,
      .steps = plan(repeat.steps,
                    {mean * times.all, (may_sample ? std::min(mean, 1.0) : mean) * times.least}),
      .may_sample = may_sample,
      .in_step = !has_step(repeat.steps, lets_ranks_drift)};
  if (least == most) return step;
  step.split = &split_of(repeat.group);
  const Group& first = *step.split->groups.front();
  for (Rank rank = 0; rank < first.size(); ++rank) watch(first.job_rank(rank));
  return step;
}

const WorkloadPlan::PlannedCall& WorkloadPlan::planned(Workload::Call call) {
  call.async.clear();
  const auto known = std::ranges::find(calls_, call, &PlannedCall::asked);
  if (known != calls_.end()) return *known;
  const sim::Split& split = split_of(call.group);
  PlannedCall& planned = calls_.emplace_back(PlannedCall{call, {&split, {}}});
  for (const Group* group : split.groups) {
    const Choice& choice = planned.call.by_group.emplace_back(step_for(call, *group)).choice;
    planned.cost = planned.cost + stated_cost(choice, shape_of(call, *group));
    states_cost_ = states_cost_ && choice.algorithm().cost != nullptr;
  }
  if (is_uneven(call)) planned.call.uneven = uneven_blocks(call, split.groups.front()->size());
  return planned;
}

sim::CollectiveStep WorkloadPlan::step_for(const Workload::Call& call, const Group& group) const {
  const Shape shape = shape_of(call, group);
  const auto step = [&](Choice choice, std::optional<topology::NcclTiming> timing = {}) {
    return sim::CollectiveStep{std::move(choice), shape.count, element_of(call), shape.root,
                               timing};
  };
  if (detail::to_lower(call.algorithm) == "auto")
    return step(detail::select(shape, tuning_).choice);
  const auto request = topology::NcclRequest::parse(call.algorithm);
  if (!request) return step({call.collective, call.algorithm});
  std::vector<topology::RankLocation> locations;
  for (Rank rank = 0; rank < group.size(); ++rank)
    locations.push_back(job_.job.placement().locations[group.job_rank(rank)]);
  const topology::NcclPlan nccl =
      topology::plan_nccl(job_.job.cluster(), locations, call.collective, shape.size(), *request);
  return step({call.collective, nccl.choice}, nccl.timing);
}

const sim::Split& WorkloadPlan::split_of(const Workload::Dimensions& names) {
  const RankGrid::Mask mask = grid_.mask_of(names);
  const auto [known, is_new] = splits_.try_emplace(mask);
  sim::Split& split = known->second;
  if (!is_new) return split;
  split.number = static_cast<std::uint32_t>(splits_.size() - 1);
  for (Rank group = 0; group < grid_.groups(mask); ++group)
    split.groups.push_back(&world_.subset(grid_.members(mask, group)));
  for (Rank rank = 0; rank < grid_.ranks(); ++rank) {
    split.members.push_back(
        {static_cast<std::uint32_t>(grid_.position(rank, ~mask)), grid_.position(rank, mask)});
  }
  return split;
}

sim::Label WorkloadPlan::label_of(const std::string& name, bool is_compute) {
  auto known = std::ranges::find_if(labels_, [&](const StepResult& label) {
    return label.name == name && label.is_compute == is_compute;
  });
  if (known == labels_.end()) known = labels_.insert(known, {name, is_compute});
  return static_cast<sim::Label>(known - labels_.begin());
}

std::optional<sim::Handle> WorkloadPlan::handle_of(const std::string& name) {
  if (name.empty()) return std::nullopt;
  return handles_.try_emplace(name, static_cast<sim::Handle>(handles_.size())).first->second;
}

void WorkloadPlan::watch(Rank rank) {
  if (watched_.size() < max_watched_ranks) detail::add_once(watched_, rank);
}

}  // namespace tutti::scenarios
