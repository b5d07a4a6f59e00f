// A checked workload as the simulator takes it: groups formed, and algorithms chosen for each.
#pragma once

#include <deque>
#include <map>
#include <tutti/workload.hpp>

#include "scenarios/spec/workload/rank_grid.hpp"
#include "sim/run/workload.hpp"

namespace tutti::scenarios {

class WorkloadPlan {
 public:
  /// `job` must outlive it.
  WorkloadPlan(const WorkloadJob& job, const selection::Tuning* tuning);

  sim::JobPlan for_simulator() const;

  /// By label, with no times yet.
  const std::vector<StepResult>& labels() const { return labels_; }
  /// Steps count as copies. It is nothing if an algorithm states no cost.
  Cost cost() const { return states_cost_ ? cost_ : Cost{}; }
  /// The steps that all ranks take, even if every repeat that may be sampled is.
  double least_steps() const { return least_steps_; }

 private:
  /// How often a rank takes the present steps, on average.
  struct Times {
    double all = 1;
    double least = 1;
  };
  struct PlannedCall {
    Workload::Call asked;
    sim::GroupCall call;
    Cost cost{};
  };

  sim::Workload plan(const std::vector<Workload::Step>& steps, Times times);
  sim::Step plan(const Workload::Compute& compute, const std::string& name, Times times);
  sim::Step plan(const Workload::Call& call, const std::string& name, Times times);
  sim::Step plan(const Workload::Transfer& transfer, const std::string& name, Times times);
  sim::Step plan(const Workload::Wait& wait, const std::string& name, Times times);
  sim::Step plan(const Workload::Repeat& repeat, const std::string& name, Times times);

  const PlannedCall& planned(Workload::Call call);
  sim::CollectiveStep step_for(const Workload::Call& call, const Group& group) const;
  const sim::Split& split_of(const Workload::Dimensions& names);
  sim::Label label_of(const std::string& name, bool is_compute);
  std::optional<sim::Handle> handle_of(const std::string& name);
  void watch(Rank rank);

  const WorkloadJob& job_;
  const selection::Tuning* tuning_;
  const Group world_;
  RankGrid grid_;
  std::map<RankGrid::Mask, sim::Split> splits_;
  std::deque<PlannedCall> calls_;
  std::map<std::string, sim::Handle> handles_;
  std::vector<StepResult> labels_;
  std::vector<Rank> watched_;
  Cost cost_;
  bool states_cost_ = true;
  double least_steps_ = 0;
  sim::Workload steps_;
};

}  // namespace tutti::scenarios
