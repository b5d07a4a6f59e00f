#include "sim/formats/host/presets.hpp"

namespace tutti::topology {
namespace {

using enum nccl::Hardware::Processor;

// A server of the 2020s with a network stack that bypasses the kernel.
HostModel typical_host() {
  return {.overhead = Seconds{250e-9},
          .reduce_rate = Bandwidth{10e9},
          .copy_rate = Bandwidth{12e9},
          .eager_limit{64 << 10},
          .memory_bandwidth{100e9},
          .memory_latency{200e-9}};
}

constexpr Bytes gib(std::uint64_t count) { return {count << 30U}; }

// The bandwidth is the number of links times the rate that NCCL, or AMD's RCCL, expects of each.
constexpr GpuModel a100{
    .bandwidth{12 * 20e9},
    .memory = gib(80),
    .memory_bandwidth{2039e9},
    .flops = 312e12,
    // FlashAttention-2 was written for this GPU. Its paper (arXiv:2307.08691) gives 50 to 73%.
    .compute{.flash = 0.62}};
constexpr GpuModel h100{.bandwidth{18 * 20.6e9},
                        .reduces_in_switch = true,
                        .memory = gib(80),
                        .memory_bandwidth{3350e9},
                        .flops = 989e12,
                        .fp8_flops = 1979e12};
constexpr GpuModel b200{.bandwidth{18 * 40.1e9},
                        .reduces_in_switch = true,
                        .memory = gib(180),
                        .memory_bandwidth{8000e9},
                        .flops = 2250e12,
                        .fp8_flops = 4500e12};
constexpr GpuModel mi300x{.bandwidth{7 * 48e9},
                          .memory = gib(192),
                          .memory_bandwidth{5300e9},
                          .flops = 1307e12,
                          .fp8_flops = 2615e12};

GpuModel with_memory(GpuModel gpu, Bytes memory, Bandwidth bandwidth) {
  gpu.memory = memory;
  gpu.memory_bandwidth = bandwidth;
  return gpu;
}

// GPUs write into buffers that are set up beforehand, so no message waits for a handshake.
HostModel switched_host(std::uint32_t count, const GpuModel& gpu, nccl::Hardware hardware = {}) {
  HostModel host = typical_host();
  host.eager_limit = no_limit;
  host.gpus = gpu;
  host.gpus.count = count;
  host.gpus.latency = {0.6e-6};
  host.nccl.hardware = hardware;
  host.nccl.in_switch.efficiency = nccl::nvls_efficiencies[hardware.generation];
  derive_memory_rates(host);
  return host;
}

HostModel mesh_host(std::uint32_t count, const GpuModel& gpu, nccl::Hardware hardware) {
  HostModel host = switched_host(count, gpu, hardware);
  host.gpus.mesh = true;
  host.gpus.reduces_in_switch = false;
  return host;
}

HostModel gb200_nvl72() {
  HostModel host = switched_host(4, with_memory(b200, gib(186), {8000e9}), {nccl::blackwell, arm});
  host.gpus.domain = 18;
  // NCCL's search gives each of 32 heads 20 GB/s, which is about this share of what the links
  // allow.
  host.nccl.in_switch.rack_efficiency = 0.9;
  host.gpus.flops = 2500e12;
  host.gpus.fp8_flops = 5000e12;
  return host;
}

}  // namespace

// A reduction passes over a GPU's memory three times, and a copy twice.
void derive_memory_rates(HostModel& host) {
  host.reduce_rate = (1.0 / 3) * host.gpus.memory_bandwidth;
  host.copy_rate = 0.5 * host.gpus.memory_bandwidth;
}

const HostModel& typical_gpu_host() {
  static const HostModel host =
      switched_host(8, {.bandwidth = h100.bandwidth, .memory_bandwidth = h100.memory_bandwidth});
  return host;
}

const std::vector<HostPreset>& host_presets() {
  static const std::vector<HostPreset> presets{
      {"typical", typical_host()},
      {"ideal", {.gpus = {.bandwidth = free_rate}}},
      {"dgx-a100", switched_host(8, a100, {nccl::ampere, amd})},
      {"dgx-h100", switched_host(8, h100)},
      {"dgx-h200", switched_host(8, with_memory(h100, gib(141), {4800e9}))},
      {"dgx-b200", switched_host(8, b200, {nccl::blackwell})},
      {"gb200-nvl72", gb200_nvl72()},
      {"a100-4", mesh_host(4, with_memory(a100, gib(40), {1555e9}),
                           {.generation = nccl::ampere, .processor = amd, .ll128 = false})},
      {"gh200-4", mesh_host(4, with_memory(h100, gib(96), {4000e9}), {nccl::hopper, arm})},
      {"mi300x", mesh_host(8, mi300x, {nccl::hopper, amd})}};
  return presets;
}

}  // namespace tutti::topology
