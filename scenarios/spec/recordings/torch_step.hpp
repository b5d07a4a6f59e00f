// One step of a PyTorch profiler trace as a workload, in which every rank does what the traced one
// did.
#pragma once

#include <tutti/replay.hpp>

#include "scenarios/spec/recordings/torch_trace.hpp"

namespace tutti::scenarios {

struct TorchStep {
  /// Every `stride`th rank, `size` of them.
  struct Group {
    Rank stride = 1;
    Rank size = 1;
  };

  /// Its times are the compute time since the start of the step.
  struct Call {
    Collective collective = Collective::allreduce;
    Type type = Type::float32;
    Bytes size{};
    Group group{};
    Seconds start{};
    Seconds needed{};               ///< when compute needs its result
    std::size_t needed_before = 0;  ///< the index of the first call that starts after `needed`
  };

  Rank rank = 0;
  Rank ranks = 0;
  std::string name{};  ///< empty if the trace marks no steps
  std::size_t steps_in_trace = 0;
  Seconds seconds{};
  Seconds compute{};  ///< all but the time for which the GPU waited for NCCL
  std::vector<Call> calls{};
};

/// The median of the steps that have the most calls. Throws InputError with what the trace lacks.
TorchStep typical_step_of(const TorchTrace& trace);

/// Throws InputError if the step cannot be spread over the job's ranks.
Replay replay_of(const TorchStep& step, const PlacedJob& job, const ReplayOptions& options);

}  // namespace tutti::scenarios
