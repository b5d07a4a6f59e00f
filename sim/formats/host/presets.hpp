// The values that `host` takes. docs/clusters.md cites their sources.
#pragma once

#include <string_view>
#include <vector>

#include "sim/model/host.hpp"

namespace tutti::topology {

struct HostPreset {
  std::string_view name;
  HostModel model;
};

/// The first is the default.
const std::vector<HostPreset>& host_presets();

/// Sets the rates of reductions and copies from the bandwidth of the GPU's memory.
void derive_memory_rates(HostModel& host);

/// What is assumed of GPUs that have no preset.
const HostModel& typical_gpu_host();

}  // namespace tutti::topology
