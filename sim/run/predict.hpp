// Predictions without payload. Call these in a worker (workers.hpp): they start SimGrid's engine.
#pragma once

#include <limits>
#include <tutti/error.hpp>

#include "sim/model/network.hpp"
#include "sim/run/result.hpp"
#include "sim/run/workload.hpp"

namespace tutti::sim {

struct PredictOptions {
  /// Past this many messages, TooManyMessages is thrown.
  std::uint64_t max_messages = std::numeric_limits<std::uint64_t>::max();
  bool trace = false;
};

class TooManyMessages : public Error {
 public:
  using Error::Error;
};

/// All ranks start together, stragglers apart. A deadlock is a CommunicationError that says who
/// waits for whom.
Result predict(const Cluster& cluster, const topology::Placement& placement,
               const Workload& workload, const PredictOptions& options = {});

struct FlowTime {
  Seconds together;  ///< among all flows of the step
  Seconds alone;
};

/// The time of each of the step's flows.
std::vector<FlowTime> predict_flows(const Cluster& cluster, const topology::Placement& placement,
                                    const FlowStep& step);

}  // namespace tutti::sim
