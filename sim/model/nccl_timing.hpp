// What a call of NCCL costs. The simulation moves the bytes at a method's efficiency, and adds the
// latency of the wires. All other time is a delay before the first message.
//
// With B for the time of the bytes on free links, and L for the latency of all hops:
//
//   ring     base + hypot(max(L + stalls, steps × floor), B); in one domain, base + L + B
//   others   base + L + hypot(stalls, B), and for NVLS √(fill × B) more
#pragma once

#include "sim/model/cost_model.hpp"
#include "sim/model/nccl_job.hpp"

namespace tutti::topology::nccl {

struct Timing {
  KernelCosts kernels;
  Seconds bytes;  ///< B
};

/// The method does not matter for a transfer.
Timing timing_of(const Model& model, const Team& team, const Call& call, Method method);

/// The segments of NVLS in one GPU domain. They are few, to keep the simulation short.
double nvls_segments(Bytes size);

}  // namespace tutti::topology::nccl
