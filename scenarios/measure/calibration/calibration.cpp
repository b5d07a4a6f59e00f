#include "scenarios/measure/calibration/calibration.hpp"

#include <algorithm>
#include <limits>
#include <tutti/error.hpp>

#include "sim/model/topology.hpp"

namespace tutti::scenarios {
namespace {

// A goodput this far above the line rate may still be the error of measuring.
constexpr double measuring_error = 0.03;

Seconds latency_of(const PathProbe& path, Seconds overhead) {
  return std::max(Seconds{}, path.one_way.start - (2 * overhead));
}

std::vector<topology::LinkId> measured_route(const Probes& probes, const Cluster& base,
                                             Calibration& calibration) {
  const topology::Topology& topology = base.topology();
  const auto host_of = [&](Rank rank) {
    return static_cast<topology::HostId>(std::ranges::find(topology.names, probes.hosts[rank]) -
                                         topology.names.begin());
  };
  topology::HostId from = host_of(probes.between_hosts->from);
  topology::HostId to = host_of(probes.between_hosts->to);
  if (from >= topology.hosts || to >= topology.hosts || from == to) {
    if (topology.hosts < 2) throw InputError("--cluster: it has one host, but the job has several");
    from = 0;
    to = 1;
    calibration.stand_ins = {topology.names[from], topology.names[to]};
  }
  std::vector<topology::LinkId> links;
  topology::route(base, {from}, {to}, links);
  return links;
}

void fit_network(const Probes& probes, const Cluster* base, Calibration& calibration) {
  const Bandwidth goodput = probes.between_hosts->one_way.rate;
  const Seconds path_latency = latency_of(*probes.between_hosts, calibration.overhead);
  if (base == nullptr) {
    calibration.bandwidth = goodput;
    calibration.latency = 0.5 * path_latency;
    return;
  }
  const std::vector<topology::LinkId> links = measured_route(probes, *base, calibration);
  Bandwidth line_rate{std::numeric_limits<double>::infinity()};
  for (const topology::LinkId link : links)
    line_rate = std::min(line_rate, base->topology().cables[link / 2].bandwidth);
  calibration.efficiency = std::min(1.0, goodput / line_rate);
  calibration.latency = (1.0 / static_cast<double>(links.size())) * path_latency;
  if (goodput > (1 + measuring_error) * line_rate) calibration.exceeded_line_rate = line_rate;
}

}  // namespace

Calibration calibrate(const Probes& probes, const Cluster* base) {
  Calibration calibration;
  // The model has one overhead, and the network's matters more.
  calibration.overhead =
      (probes.between_hosts ? probes.between_hosts : probes.within_host)->overhead;
  calibration.reduce_rate = probes.reduction.rate;
  calibration.copy_rate = probes.copy.rate;
  if (probes.between_hosts) fit_network(probes, base, calibration);
  if (probes.within_host) {
    // In the model this rate also carries a rank's messages within its host.
    calibration.copy_rate = probes.within_host->one_way.rate;
    calibration.memory_bandwidth = std::max(calibration.copy_rate, probes.whole_host->rate);
    calibration.memory_latency = latency_of(*probes.within_host, calibration.overhead);
  }
  return calibration;
}

}  // namespace tutti::scenarios
