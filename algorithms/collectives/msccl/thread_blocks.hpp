// Assigns the moves of a transcript to thread blocks. Each block only sends, only receives or only
// copies, and all follow the transcript's one order. So MSCCL's finite queues cannot deadlock.
#pragma once

#include "algorithms/collectives/msccl/transcript.hpp"

namespace tutti::msccl {

struct BlockLayout {
  unsigned lanes = 1;       ///< the most lanes between two ranks that get their own blocks
  unsigned copies = 1;      ///< thread blocks that take turns at the messages of one lane
  bool keeps_pace = false;  ///< a step also waits for what the algorithm waited for
};

/// The result may exceed MSCCL's limits. Returns nothing past `max_steps` on a rank.
std::optional<Schedule> to_thread_blocks(const Transcript& transcript, BlockLayout layout,
                                         std::size_t max_steps);

}  // namespace tutti::msccl
