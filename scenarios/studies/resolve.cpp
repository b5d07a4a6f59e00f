#include "scenarios/studies/resolve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/checks.hpp"
#include "scenarios/spec/workload/rank_grid.hpp"
#include "scenarios/spec/workload/workload_checks.hpp"
#include "scenarios/studies/recorded_plan.hpp"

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
  return fmt::format("{}{} of {}{}", transfer.periodic ? "periodic " : "", verb,
                     to_string(transfer.size), in_group(transfer.group));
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

// Adds one job to a plan.
class JobResolver {
 public:
  JobResolver(sim::Plan& plan, const selection::Tuning* tuning)
      : plan_(plan), job_(plan.jobs.back()), tuning_(tuning), grid_({}, job_.placement->ranks()) {}

  void resolve(const Workload& workload) {
    grid_ = {workload.groups, grid_.ranks()};
    job_.steps = resolve(workload.steps, {});
    watch(0);
    if (workload.recorded) {
      resolve_recorded(plan_, *workload.recorded, tuning_);
      constexpr Rank spread_ranks = 8;
      for (Rank i = 0; i < spread_ranks; ++i) watch(i * grid_.ranks() / spread_ranks);
    }
    for (const Straggler& straggler : job_.placement->stragglers) watch(straggler.rank);
    std::ranges::sort(job_.watched);
  }

 private:
  /// How often a rank runs the current steps, on average.
  struct Iterations {
    double all = 1;
    double unavoidable = 1;  ///< the same when every repeat that allows it is sampled
  };

  sim::PlanSteps resolve(const std::vector<Workload::Step>& steps, Iterations iterations) {
    sim::PlanSteps resolved;
    for (const Workload::Step& step : steps) {
      resolved.push_back(std::visit(
          [&](const auto& action) { return resolve(action, step.name, iterations); }, step.action));
      // Only a repeat can make the steps themselves so many that they matter.
      if (iterations.all <= 1) continue;
      plan_.stated.copies += iterations.all * grid_.ranks();
      plan_.unavoidable.copies += iterations.unavoidable * grid_.ranks();
    }
    return resolved;
  }

  sim::PlanStep resolve(const Workload::Compute& compute, const std::string& name, Iterations) {
    return sim::ComputeStep{compute.time, label_of(name.empty() ? "compute" : name, true)};
  }

  sim::PlanStep resolve(const Workload::Call& call, const std::string& name,
                        Iterations iterations) {
    const std::size_t index = index_of(call);
    const sim::Label label = label_of(name.empty() ? usual_name_of(call) : name, false);
    for (const sim::ResolvedCall& each : job_.calls[index].by_group) {
      detail::add_once(job_.labels[label].algorithms, each.choice.text());
      plan_.stated = plan_.stated + (iterations.all * each.stated);
    }
    return sim::CallStep{index, label, handle_of(call.async)};
  }

  sim::PlanStep resolve(const Workload::Transfer& transfer, const std::string& name,
                        Iterations iterations) {
    if (transfer.to != 0) plan_.stated.messages += iterations.all * grid_.ranks();
    return sim::TransferStep{split_of(transfer.group),
                             transfer.to,
                             transfer.from,
                             transfer.size,
                             label_of(name.empty() ? usual_name_of(transfer) : name, false),
                             handle_of(transfer.async),
                             transfer.periodic};
  }

  sim::PlanStep resolve(const Workload::Wait& wait, const std::string& /*name*/, Iterations) {
    return sim::WaitStep{handle_of(wait.name).value_or(0)};
  }

  sim::PlanStep resolve(const Workload::Repeat& repeat, const std::string& /*name*/,
                        Iterations outer) {
    const auto [least, most] = std::ranges::minmax(repeat.counts);
    const double mean = std::accumulate(repeat.counts.begin(), repeat.counts.end(), 0.0) /
                        static_cast<double>(repeat.counts.size());
    std::set<std::string> under_way;
    const bool may_sample = is_self_contained(repeat.steps, under_way) && under_way.empty() &&
                            (least == most || !has_step(repeat.steps, is_transfer));
    const Iterations inner{mean * outer.all,
                           (may_sample ? std::min(mean, 1.0) : mean) * outer.unavoidable};
    sim::RepeatStep step{.counts = {most},
                         .steps = resolve(repeat.steps, inner),
                         .may_sample = may_sample,
                         .in_lockstep = !has_step(repeat.steps, lets_ranks_drift)};
    if (least == most) return step;
    step.counts = repeat.counts;
    step.split = split_of(repeat.group);
    const Group& first = *job_.splits[step.split].groups.front();
    for (Rank rank = 0; rank < first.size(); ++rank) watch(first.job_rank(rank));
    return step;
  }

  // Equal calls are resolved once.
  std::size_t index_of(Workload::Call call) {
    call.async.clear();
    const std::size_t index = std::ranges::find(calls_, call) - calls_.begin();
    if (index < calls_.size()) return index;
    const sim::AlgorithmRequest request = sim::parse_algorithm(call.collective, call.algorithm);
    sim::GroupCall& resolved = job_.calls.emplace_back(sim::GroupCall{split_of(call.group)});
    const std::vector<const Group*>& groups = job_.splits[resolved.split].groups;
    for (const Group* group : groups) {
      resolved.by_group.push_back(sim::resolve(request, plan_.cluster, *job_.placement,
                                               shape_of(call, *group), element_of(call), tuning_));
    }
    if (is_uneven(call)) resolved.uneven = uneven_blocks(call, groups.front()->size());
    calls_.push_back(std::move(call));
    return index;
  }

  std::size_t split_of(const Workload::Dimensions& names) {
    const RankGrid::Mask mask = grid_.mask_of(names);
    if (grid_.groups(mask) == 1) return 0;
    const auto [known, is_new] = splits_.try_emplace(mask, job_.splits.size());
    if (!is_new) return known->second;
    sim::Split& split = job_.splits.emplace_back();
    for (Rank group = 0; group < grid_.groups(mask); ++group)
      split.groups.push_back(&job_.world->subset(grid_.members(mask, group)));
    for (Rank rank = 0; rank < grid_.ranks(); ++rank) {
      split.members.push_back(
          {static_cast<std::uint32_t>(grid_.position(rank, ~mask)), grid_.position(rank, mask)});
    }
    return known->second;
  }

  sim::Label label_of(const std::string& name, bool is_compute) {
    std::vector<StepResult>& labels = job_.labels;
    auto known = std::ranges::find_if(labels, [&](const StepResult& label) {
      return label.name == name && label.is_compute == is_compute;
    });
    if (known == labels.end()) known = labels.insert(known, {name, is_compute});
    return static_cast<sim::Label>(known - labels.begin());
  }

  std::optional<sim::Handle> handle_of(const std::string& name) {
    if (name.empty()) return std::nullopt;
    return handles_.try_emplace(name, static_cast<sim::Handle>(handles_.size())).first->second;
  }

  void watch(Rank rank) {
    if (job_.watched.size() < max_watched_ranks) detail::add_once(job_.watched, rank);
  }

  sim::Plan& plan_;
  sim::JobPlan& job_;
  const selection::Tuning* tuning_;
  RankGrid grid_;
  std::map<RankGrid::Mask, std::size_t> splits_;
  std::vector<Workload::Call> calls_;  // unresolved, in the order of `job_.calls`
  std::map<std::string, sim::Handle> handles_;
};

bool states_no_cost(const sim::GroupCall& call) {
  return std::ranges::any_of(call.by_group, [](const sim::ResolvedCall& each) {
    return each.choice.algorithm().cost == nullptr;
  });
}

sim::Plan without_partial_cost(sim::Plan plan) {
  for (const sim::JobPlan& job : plan.jobs) {
    if (std::ranges::any_of(job.calls, states_no_cost)) plan.stated = {};
  }
  return plan;
}

}  // namespace

sim::Plan resolve(std::span<const WorkloadJob> jobs, const selection::Tuning* tuning,
                  const std::shared_ptr<const Group>& group) {
  sim::Plan plan{jobs.front().job.cluster()};
  for (const WorkloadJob& job : jobs) {
    plan.jobs.emplace_back(job.job.placement(), sim::PlanSteps{}, group);
    JobResolver{plan, tuning}.resolve(job.workload);
    plan.jobs.back().name = job.name;
    plan.jobs.back().start = job.start;
  }
  return without_partial_cost(std::move(plan));
}

sim::Plan resolve(const Cluster& cluster, const topology::Placement& placement,
                  const Workload& workload) {
  sim::Plan plan{cluster};
  plan.jobs.emplace_back(placement);
  JobResolver{plan, nullptr}.resolve(workload);
  return without_partial_cost(std::move(plan));
}

}  // namespace tutti::scenarios
