// What the ranks of a simulated job do.
#pragma once

#include <functional>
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

using Step = std::variant<CollectiveStep, FlowStep, ProtocolStep>;

/// Each rank takes the steps in order, and starts one as soon as it has finished the one before.
using Workload = std::vector<Step>;

}  // namespace tutti::sim
