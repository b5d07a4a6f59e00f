// How much the flows of one round slow each other. Call it in a worker, as `predict`.
#pragma once

#include "sim/predict/predict.hpp"

namespace tutti::sim {

struct FlowTime {
  Seconds together;  ///< among all flows of the step
  Seconds alone;

  void serialize(auto& archive) { archive(together, alone); }
};

struct FlowTimes {
  Accuracy accuracy;
  std::vector<FlowTime> flows{};

  void serialize(auto& archive) { archive(accuracy, flows); }
};

/// The time of each of the step's flows.
FlowTimes predict_flows(const Cluster& cluster, const topology::Placement& placement,
                        const FlowStep& step, const PredictOptions& options = {});

}  // namespace tutti::sim
