// What the ranks of a simulated job do.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <tutti/algorithm.hpp>
#include <tutti/element.hpp>
#include <variant>
#include <vector>

#include "algorithms/collectives/bisection/bisection.hpp"
#include "sim/model/nccl.hpp"

namespace tutti::sim {

/// A call among all ranks, in place (alltoall: out of place).
struct CollectiveStep {
  Choice choice;
  std::size_t count = 0;  ///< elements of the whole vector
  Element element{};
  Rank root = 0;
  std::optional<topology::NcclTiming> nccl{};  ///< in place of the host model's costs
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

/// A job's ranks, divided into groups of one size.
struct Split {
  struct Member {
    std::uint32_t group = 0;
    Rank rank = 0;  ///< in that group
  };
  std::vector<const Group*> groups;
  std::vector<Member> members;  ///< by rank of the job
  std::uint32_t number = 0;     ///< among the job's splits
};

/// The blocks of an uneven alltoall, as offsets. The last row also serves all later ranks.
struct UnevenBlocks {
  std::vector<std::vector<std::size_t>> sent;
  std::vector<std::vector<std::size_t>> received;
  bool may_sample = true;  ///< false where a sample of the peers could miss what matters
};

/// A collective in every group of a split at once.
struct GroupCall {
  const Split* split = nullptr;
  std::vector<CollectiveStep> by_group;
  std::optional<UnevenBlocks> uneven{};
};

/// Steps with one label are recorded together.
using Label = std::uint32_t;
/// A step that has one goes on in the background, until a WaitStep with the same.
using Handle = std::uint32_t;

struct GroupStep {
  const GroupCall* call = nullptr;
  Label label = 0;
  std::optional<Handle> handle{};
};

/// A message to the rank `to` places further on in the group, and one from the rank `from` places
/// further on. There is none for 0, or past an end of the group.
struct TransferStep {
  const Split* split = nullptr;
  Rank to = 0;
  Rank from = 0;
  Bytes size;
  Label label = 0;
  std::optional<Handle> handle{};
};

struct ComputeStep {
  Seconds time;
  Label label = 0;
};

struct WaitStep {
  Handle handle = 0;
};

struct Step;

/// Each rank takes the steps in order, and starts one as soon as it has finished the one before.
using Workload = std::vector<Step>;

struct RepeatStep {
  std::vector<std::size_t> counts;  ///< one, or with a split one for each rank of a group
  const Split* split = nullptr;
  Workload steps;
  /// Whether each iteration finishes all that it starts, so that a few can stand for all.
  bool may_sample = false;
  /// Whether no rank can run ahead of its peers into the next iteration. One sample is then enough.
  bool in_step = false;
};

struct Step : std::variant<CollectiveStep, FlowStep, ProtocolStep, GroupStep, TransferStep,
                           ComputeStep, WaitStep, RepeatStep> {
  using variant::variant;
};

/// A job and its steps. What it points to must outlive the simulation.
struct JobPlan {
  const topology::Placement* placement = nullptr;
  const Group* world = nullptr;
  const Workload* steps = nullptr;
  Seconds start{};
  std::vector<std::string> labels{};  ///< their names; without any, the result has no JobRecord
  std::vector<Rank> watched{};        ///< the ranks of the timeline, ascending
};

}  // namespace tutti::sim
