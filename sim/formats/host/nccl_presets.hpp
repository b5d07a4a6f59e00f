// The fitted values of NCCL's model, and the kinds of network that some of them belong to.
#pragma once

#include <span>

#include "sim/model/host.hpp"

namespace tutti::topology {

struct NetworkPreset {
  std::string_view name;
  Seconds reported_latency{};  ///< see nccl::Hardware
};

/// The first is the default. EFA's latency is the one that aws-ofi-nccl reports for P4d and P5.
inline constexpr auto network_presets =
    std::to_array<NetworkPreset>({{"infiniband"}, {"roce"}, {"slingshot"}, {"efa", {75e-6}}});

struct FittedConstant {
  /// `all`, the name of a network, or `gpu-switch` for hosts whose GPUs are not a mesh.
  std::string_view scope;
  /// A key of the cluster that holds a time or a fraction.
  std::string_view key;
  double value = 0;  ///< a time is in seconds

  bool applies_to(const HostModel& host, std::string_view network) const {
    return scope == "all" || scope == network || (scope == "gpu-switch" && !host.gpus.mesh);
  }
  /// Where the value goes.
  double& field_in(HostModel& host) const;
};

/// Gives the host's NCCL model the network's facts, and all fitted values that apply.
void apply_nccl_presets(HostModel& host, const NetworkPreset& network);

}  // namespace tutti::topology
