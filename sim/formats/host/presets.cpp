#include "sim/formats/host/presets.hpp"

namespace tutti::topology {
namespace {

// A server of the 2020s with a network stack that bypasses the kernel.
HostModel typical_host() {
  return {.overhead = Seconds{250e-9},
          .reduce_rate = Bandwidth{10e9},
          .copy_rate = Bandwidth{12e9},
          .eager_limit{64 << 10},
          .memory_bandwidth{100e9},
          .memory_latency{200e-9}};
}

// A reduction passes over a GPU's memory three times, and a copy twice. GPUs write into buffers
// that are set up beforehand, so no message waits for a handshake.
HostModel gpu_host(GpuModel gpus, Bandwidth gpu_memory) {
  HostModel host = typical_host();
  host.reduce_rate = (1.0 / 3) * gpu_memory;
  host.copy_rate = 0.5 * gpu_memory;
  host.eager_limit = no_limit;
  host.gpus = gpus;
  host.gpus.latency = {0.6e-6};
  return host;
}

// Links, times the rate that NCCL expects of each.
constexpr Bandwidth ampere_links{12 * 20e9};
constexpr Bandwidth hopper_links{18 * 20.6e9};
constexpr Bandwidth blackwell_links{18 * 40.1e9};

}  // namespace

const HostModel& typical_gpu_host() {
  static const HostModel host = gpu_host({.count = 8, .bandwidth = hopper_links}, {3350e9});
  return host;
}

const std::vector<HostPreset>& host_presets() {
  static const std::vector<HostPreset> presets{
      {"typical", typical_host()},
      {"ideal", {.gpus = {.bandwidth = free_rate}}},
      {"dgx-a100", gpu_host({.count = 8, .bandwidth = ampere_links}, {2039e9})},
      {"dgx-h100",
       gpu_host({.count = 8, .bandwidth = hopper_links, .reduces_in_switch = true}, {3350e9})},
      {"dgx-b200",
       gpu_host({.count = 8, .bandwidth = blackwell_links, .reduces_in_switch = true}, {8000e9})},
      {"gb200-nvl72",
       gpu_host({.count = 4, .domain = 18, .bandwidth = blackwell_links, .reduces_in_switch = true},
                {8000e9})}};
  return presets;
}

}  // namespace tutti::topology
