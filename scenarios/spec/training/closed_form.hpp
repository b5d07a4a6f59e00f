// The time of a training step without a simulation. It chooses what a search simulates and guides a
// calibration; no predicted time comes from it.
#pragma once

#include <tutti/training.hpp>

#include "sim/model/host.hpp"

namespace tutti::scenarios {

enum class Outlook : std::uint8_t {
  likely,  ///< collectives are rings, with NCCL's usual latency
  best,    ///< collectives move the fewest bytes, with no latency
};

/// For a completed layout, with `gpu` in place of the cluster's own. It assumes that every host has
/// the first one's adapters, and that the switches are non-blocking.
Seconds closed_form_time(const Training& layout, const PlacedJob& job,
                         const topology::GpuModel& gpu, Outlook outlook);

}  // namespace tutti::scenarios
