#include "scenarios/present/emulation.hpp"

#include <fmt/core.h>

namespace tutti::scenarios {

std::vector<std::string> warnings_of(const Deviations& deviations) {
  std::vector<std::string> warnings;
  if (const auto& overload = deviations.overload) {
    warnings.push_back(fmt::format(
        "the emulated cluster may be slower than described: its {} hosts can send {} together, but "
        "this machine carries about {}",
        overload->hosts, to_string_in_bits(overload->load), to_string_in_bits(overload->capacity)));
  }
  if (deviations.latency) {
    warnings.push_back(fmt::format(
        "latency is not emulated: cables of {} will take only the kernel's few microseconds",
        to_string(*deviations.latency)));
  }
  if (deviations.efficiency) {
    warnings.push_back(
        fmt::format("efficiency {} is not emulated: TCP gets {:.4f} of each cable's bandwidth",
                    *deviations.efficiency, tcp_efficiency));
  }
  if (deviations.stripes) {
    warnings.push_back(fmt::format(
        "long messages will be striped over all {0} adapters of a host; predictions do the same "
        "with --set host.stripe={0}",
        *deviations.stripes));
  }
  return warnings;
}

}  // namespace tutti::scenarios
