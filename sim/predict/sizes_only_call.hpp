// One rank's part in a planned call, on buffers that have only sizes.
#pragma once

#include "sim/predict/plan.hpp"
#include "sim/run/message.hpp"

namespace tutti::sim {

struct SizesOnlyCall : detail::Call {
  /// Fills in the signature, the costs and the buffers, and returns the algorithm's arguments. The
  /// call must stay in place from then on.
  Arguments prepare(const GroupCall& planned, Split::Member member);

  CallModel model{};
  detail::Buffer data{};
  detail::Buffer input{};
};

/// The step's messages on one rank.
Task transfer(Channel channel, TransferStep step, Slice data);

}  // namespace tutti::sim
