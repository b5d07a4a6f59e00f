#pragma once

#include "algorithms/collectives/msccl/schedule.hpp"

namespace tutti::msccl {

/// Gives each awaited step its event, and marks the sends that need a copy. Throws InputError for
/// steps that await each other.
void plan(Schedule& schedule);

}  // namespace tutti::msccl
