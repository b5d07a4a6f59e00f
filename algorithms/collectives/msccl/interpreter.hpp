#pragma once

#include "algorithms/collectives/msccl/schedule.hpp"

namespace tutti::msccl {

struct Buffers {
  Slice input;
  Slice output;
  std::size_t chunk_length = 0;
};

/// Runs this rank's thread blocks, each as a strand.
Task interpret(Channel channel, const Schedule* schedule, Buffers buffers);

}  // namespace tutti::msccl
