// What NCCL would run. It picks the algorithm and protocol with the least latency + bytes /
// bandwidth by its own constants; the catalogue's multi-ring or multi-tree then stands for it.
// Source: NVIDIA/nccl 2.30, src/graph/tuning.cc and src/enqueue.cc.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tutti/algorithm.hpp>

#include "sim/model/cost_model.hpp"

namespace tutti::topology {

/// `nccl`, or `nccl:algorithm=tree,protocol=ll`. Each indexes the list of names in host.hpp.
struct NcclRequest {
  /// Nothing for another algorithm's name. Throws InputError for bad parameters.
  static std::optional<NcclRequest> parse(std::string_view text);
  /// In one spelling.
  std::string text() const;

  std::optional<std::size_t> algorithm;
  std::optional<std::size_t> protocol;
};

struct NcclPlan {
  Choice choice;  ///< from the catalogue
  std::size_t protocol = 0;
  KernelCosts costs;
};

/// Why NCCL cannot serve a call; empty if it can.
std::string nccl_refusal(const Cluster& cluster, Collective collective, const NcclRequest& request);

/// The choice follows NCCL's own constants, and the costs follow the cluster's NcclModel.
NcclPlan plan_nccl(const Cluster& cluster, std::span<const RankLocation> locations,
                   Collective collective, Bytes size, const NcclRequest& request);

}  // namespace tutti::topology
