// What NCCL would run: its own choice (nccl_tuning.hpp), the algorithm of the catalogue that stands
// for that, and its costs (nccl_timing.hpp).
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tutti/algorithm.hpp>

#include "sim/model/cost_model.hpp"
#include "sim/model/nccl_job.hpp"

namespace tutti::topology {

/// `nccl`, or `nccl:algorithm=tree,protocol=ll`.
struct NcclRequest {
  /// Nothing for another algorithm's name. Throws InputError for bad parameters.
  static std::optional<NcclRequest> parse(std::string_view text);
  /// The request in its standard spelling.
  std::string text() const;

  std::optional<nccl::Scheme> scheme;
  std::optional<nccl::Protocol> protocol;
};

struct NcclPlan {
  Choice choice;  ///< from the catalogue
  nccl::Method method;
  KernelCosts costs;
};

/// Why NCCL cannot serve a call; empty if it can.
std::string nccl_refusal(const Cluster& cluster, std::span<const RankLocation> locations,
                         const nccl::Call& call, const NcclRequest& request);

/// The choice follows NCCL's own constants, and the costs follow the cluster's keys. The caller
/// passes topology::is_uneven of the cluster, which is too slow to compute for each of many groups.
NcclPlan plan_nccl(const Cluster& cluster, bool is_uneven, std::span<const RankLocation> locations,
                   const nccl::Call& call, const NcclRequest& request);

}  // namespace tutti::topology
