// One step of a rank whose steps are read as they are needed: see StreamStep.
#pragma once

#include "sim/predict/plan.hpp"

namespace tutti::sim {

/// A message or a collective goes on until a `wait` for its handle, or the end of the stream.
struct StreamedStep {
  enum class Kind : std::uint8_t { compute, send, recv, collective, wait };

  Kind kind = Kind::compute;
  Label label = 0;
  std::optional<Handle> handle{};  ///< without one, nothing waits for it
  bool in_background = false;      ///< for the timeline
  bool is_counted = true;          ///< false for all but one message of a call that has several
  Seconds time{};                  ///< of compute

  std::uint32_t communicator = 0;  ///< below max_streamed_communicators
  std::uint32_t tag = 0;           ///< a collective's is its number on the communicator
  Rank peer = 0;                   ///< a rank of the job, and not the rank itself
  Bytes size{};

  const Group* group = nullptr;
  std::shared_ptr<const GroupCall> call{};  ///< for that group alone
};

inline constexpr std::uint32_t max_streamed_communicators = 1U << 22U;

}  // namespace tutti::sim
