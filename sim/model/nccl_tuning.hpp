// NCCL's choice: the algorithm and protocol with the least latency + bytes / bandwidth. Only NCCL's
// own constants enter it, and no fitted value.
// Source: NVIDIA/nccl 2.30, src/graph/tuning.cc, src/graph/search.cc and src/enqueue.cc.
#pragma once

#include <optional>
#include <string>

#include "sim/model/nccl_job.hpp"

namespace tutti::topology::nccl {

/// Why NCCL cannot use an algorithm, with the protocol if one is given; empty if it can.
std::string obstacle(const Team& team, const Call& call, Scheme scheme,
                     std::optional<Protocol> protocol);

/// Among the methods that have the given parts. There must be one without an obstacle.
Method choose(const Team& team, const Call& call, std::optional<Scheme> scheme,
              std::optional<Protocol> protocol);

/// The most bytes of the vector a second that NCCL expects of a ring or a tree, with adapters at
/// their line rate.
double peak_rate(const Team& team, const Call& call, Method method);

/// The latency of a ring or a tree without its base, if each network hop takes `added` more.
Seconds hop_latency(const Model& model, const Team& team, const Call& call, Method method,
                    Seconds added);

}  // namespace tutti::topology::nccl
