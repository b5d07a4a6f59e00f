// All that a simulation needs to know: the jobs, their groups, and the algorithm of every call.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <tutti/prediction.hpp>
#include <variant>
#include <vector>

#include "algorithms/collectives/bisection/bisection.hpp"
#include "sim/predict/algorithm_request.hpp"

namespace tutti::sim {

/// A job's ranks, divided into groups of one size.
struct Split {
  struct Member {
    std::uint32_t group = 0;
    Rank rank = 0;  ///< in that group
  };

  Member member(Rank job_rank) const {
    return members.empty() ? Member{0, job_rank} : members[job_rank];
  }

  std::vector<const Group*> groups;
  std::vector<Member> members{};  ///< by rank of the job; empty if the one group is the whole job
};

/// The blocks of an uneven alltoall, as offsets. The last row also serves all later ranks.
struct UnevenBlocks {
  std::vector<std::vector<std::size_t>> sent;
  std::vector<std::vector<std::size_t>> received;
  bool may_sample = true;  ///< false where a sample of the peers could miss what matters
};

/// A collective in every group of a split at once.
struct GroupCall {
  std::size_t split = 0;  ///< in JobPlan::splits
  std::vector<ResolvedCall> by_group{};
  std::optional<UnevenBlocks> uneven{};
};

/// An index in JobPlan::labels. Steps with the same label are recorded together.
using Label = std::uint32_t;
/// A step that has a handle goes on in the background, until a WaitStep with the same handle.
using Handle = std::uint32_t;

struct CallStep {
  std::size_t call = 0;  ///< in JobPlan::calls
  Label label = 0;
  std::optional<Handle> handle{};
};

/// A message to the rank `to` places further on in the group, and one from the rank `from` places
/// further on. There is none for 0, or past an end of a group that is not periodic.
struct TransferStep {
  std::optional<Rank> peer_at(const Channel& channel, Rank distance) const {
    const Rank ranks = channel.size();
    const Rank peer = periodic ? (channel.rank() + (distance % ranks) + ranks) % ranks
                               : channel.rank() + distance;
    return peer != channel.rank() && peer >= 0 && peer < ranks ? std::optional{peer} : std::nullopt;
  }

  std::size_t split = 0;
  Rank to = 0;
  Rank from = 0;
  Bytes size;
  Label label = 0;
  std::optional<Handle> handle{};
  bool periodic = false;
};

struct ComputeStep {
  Seconds time;
  Label label = 0;
};

struct WaitStep {
  Handle handle = 0;
};

/// Point-to-point traffic: each flow is `reps` messages. No rank sends or receives two flows.
struct FlowStep {
  std::vector<bisection::Flow> flows;
  Bytes size;
  std::size_t reps = 1;
};

/// Any exchange of bytes, in a buffer of `size` on each rank.
struct ProtocolStep {
  std::function<Task(Channel, Slice)> run;
  Bytes size;
};

struct StreamedStep;

/// Steps that differ from rank to rank, and may be too many to hold, as those of a recording. They
/// are never sampled. `open` gives a function that reads a rank's next step, or returns false.
struct StreamStep {
  std::function<std::function<bool(StreamedStep&)>(Rank)> open;
};

struct PlanStep;

/// Each rank takes the steps in order, and starts one as soon as it has finished the one before.
using PlanSteps = std::vector<PlanStep>;

struct RepeatStep {
  std::vector<std::size_t> counts;  ///< one, or one for each rank of a group of the split
  std::size_t split = 0;
  PlanSteps steps;
  /// Whether each iteration finishes all that it starts, so that a few can stand for all.
  bool may_sample = false;
  /// Whether no rank can run ahead of its peers into the next iteration. One sample is then enough.
  bool in_lockstep = false;
};

struct PlanStep : std::variant<CallStep, TransferStep, ComputeStep, WaitStep, FlowStep,
                               ProtocolStep, StreamStep, RepeatStep> {
  using variant::variant;
};

struct JobPlan {
  /// The placement must outlive the plan. `group` is the placement's, if it has been made already.
  explicit JobPlan(const topology::Placement& where, PlanSteps what = {},
                   std::shared_ptr<const Group> group = {})
      : placement(&where),
        world(group ? std::move(group) : std::shared_ptr<const Group>{new Group{where.group()}}),
        steps(std::move(what)) {}

  bool is_streamed() const {
    return !steps.empty() && std::holds_alternative<StreamStep>(steps.front());
  }

  std::size_t iterations_of(const RepeatStep& repeat, Rank rank) const {
    return repeat.counts[repeat.counts.size() > 1 ? splits[repeat.split].member(rank).rank : 0];
  }

  /// Calls `visit(step, times)` once for every step, with how often `rank` takes it, which may be
  /// never. A repeat comes before the steps inside it.
  void for_each_step(Rank rank, const auto& visit) const { visit_steps(steps, rank, 1, visit); }

  const topology::Placement* placement;
  std::shared_ptr<const Group> world;  ///< it owns the groups of the splits
  PlanSteps steps;
  std::vector<Split> splits{{{world.get()}}};  ///< the first is the whole job
  std::vector<GroupCall> calls;
  std::vector<StepResult> labels;  ///< with their names and algorithms, and no figures yet
  std::vector<Rank> watched;       ///< the ranks of the timeline, ascending
  std::string name;
  Seconds start;

 private:
  void visit_steps(const PlanSteps& list, Rank rank, double times, const auto& visit) const {
    for (const PlanStep& step : list) {
      visit(step, times);
      if (const auto* repeat = std::get_if<RepeatStep>(&step)) {
        const auto iterations = static_cast<double>(iterations_of(*repeat, rank));
        visit_steps(repeat->steps, rank, times * iterations, visit);
      }
    }
  }
};

/// The simulator's work for some traffic, in messages. A local copy is about an eighth of one.
inline double load_of(const Cost& cost) { return cost.messages + (cost.copies / 8); }

struct Plan {
  Cluster cluster;
  std::vector<JobPlan> jobs{};
  /// What the algorithms state that they do, with repeated steps counted as copies. It is nothing
  /// if one of them states no cost.
  Cost stated{};
  /// The part of that which no sampling can leave out.
  Cost unavoidable{};

  Rank ranks() const {
    Rank all = 0;
    for (const JobPlan& job : jobs) all += job.placement->ranks();
    return all;
  }

  /// Whether one job takes one step, which is no repeat and no stream. Nothing can then overlap
  /// with that step.
  bool has_one_step() const {
    const PlanSteps& steps = jobs.front().steps;
    return jobs.size() == 1 && steps.size() == 1 && !is_streamed() &&
           !std::holds_alternative<RepeatStep>(steps[0]);
  }

  bool is_streamed() const { return std::ranges::any_of(jobs, &JobPlan::is_streamed); }
};

}  // namespace tutti::sim
