// Plans for the simulator, also of algorithms that are not registered. Run them in a worker.
#pragma once

#include "algorithms/base/workers.hpp"
#include "sim/predict/predict.hpp"

namespace tutti::test {

using detail::run_in_worker;

/// One call on `count` floats. The placement must outlive the plan.
inline sim::Plan plan_of_call(const Cluster& cluster, const topology::Placement& placement,
                              const Choice& choice, std::size_t count, Rank root = 0) {
  sim::JobPlan job{placement, {sim::CallStep{}}};
  job.labels = {{"call"}};
  const sim::ResolvedCall call{choice, topology::CostModel{cluster.topology()}, count,
                               element_of(Type::float32, Op::sum), root};
  job.calls = {{.by_group = {call}}};
  return {cluster, {job}};
}

/// The same, simulated in full.
inline sim::Run run_call(const Cluster& cluster, const topology::Placement& placement,
                         const Choice& choice, std::size_t count, Rank root = 0) {
  return sim::run(plan_of_call(cluster, placement, choice, count, root));
}

}  // namespace tutti::test
