#include "sim/formats/host/nccl_presets.hpp"

#include <tutti/error.hpp>

#include "sim/formats/host/table.hpp"

namespace tutti::topology {

double& FittedConstant::field_in(HostModel& host) const {
  if (key == "efficiency") return host.nccl.network.efficiency;
  for (const HostKey& each : host_keys(host)) {
    if ("host." + each.name != key) continue;
    Seconds* const* time = std::get_if<Seconds*>(&each.field);
    return time != nullptr ? (*time)->value : *std::get<double*>(each.field);
  }
  throw Error("a fitted constant has the unknown key " + std::string{key});
}

void apply_nccl_presets(HostModel& host, const NetworkPreset& network) {
  static constexpr auto fitted = std::to_array<FittedConstant>({
#include "sim/formats/host/nccl_fitted.inc"
  });
  host.nccl.hardware.reported_latency = network.reported_latency;
  for (const FittedConstant& constant : fitted) {
    if (constant.applies_to(host, network.name)) constant.field_in(host) = constant.value;
  }
}

}  // namespace tutti::topology
