#include "scenarios/measure/calibration/from_files.hpp"

#include <algorithm>

#include "scenarios/measure/calibration/observations.hpp"
#include "scenarios/studies/runner.hpp"
#include "sim/model/bound.hpp"

namespace tutti::scenarios {
namespace {

bool wants_faster_cables(const ClusterFit& fit) {
  const auto efficiency = std::ranges::find(fit.values, "efficiency", &FittedValue::key);
  return efficiency != fit.values.end() && efficiency->value > 0.97;
}

Cluster with_stripe(const Cluster& cluster, std::uint32_t stripe) {
  auto changed = std::make_shared<topology::Topology>(cluster.topology());
  changed->host.stripe = stripe;
  return Cluster{std::move(changed)};
}

// The cables at their line rate, and hosts that cost nothing.
Cluster at_its_best(const Cluster& cluster) {
  auto changed = std::make_shared<topology::Topology>(cluster.topology());
  changed->host = {.gpus = changed->host.gpus};
  changed->efficiency = 1;
  for (topology::Cable& cable : changed->cables) cable.latency = {};
  for (topology::Cable& cable : changed->gpu_cables) cable.bandwidth = topology::free_rate;
  return Cluster{std::move(changed)};
}

}  // namespace

FileCalibration calibrate(const Cluster& cluster, const Validation& validation, bool find_stripe,
                          const StudyOptions& options) {
  FileCalibration calibration{
      .cases = {}, .fit = {}, .stripe = topology::host_model(cluster).stripe};
  const Cluster best = at_its_best(cluster);
  std::vector<Observation> observations;
  for (const Comparison& comparison : validation.cases) {
    const auto* cell = std::get_if<GridCell>(&comparison.prediction);
    if (cell == nullptr || !comparison.counted || comparison.key.ranks < 2) continue;
    const CollectiveStudy& call = *cell->grid->study;
    const topology::Placement& placement = comparison.setting->placement();
    calibration.cases.push_back(&comparison);
    observations.push_back(observe_collective(cluster, placement, call, comparison.key.size,
                                              *cell->algorithm, comparison.measured));
    if (comparison.measured <
        topology::lower_bound(best, placement, call.collective, comparison.key.size, call.root))
      ++calibration.too_fast;
  }
  if (observations.empty())
    throw InputError(
        "there is nothing to fit: a fit needs collectives on two or more ranks, with calls that "
        "did not overlap (tutti bench --separate)");

  const std::size_t adapters =
      find_stripe && cluster.gpus() == 0 ? cluster.adapters() / cluster.hosts() : 1;
  Stages fits{options};
  calibration.fit = fit_cluster(cluster, observations, {}, fits.next(adapters > 1 ? 0.6 : 1));
  while (2 * calibration.stripe <= adapters && wants_faster_cables(calibration.fit)) {
    ClusterFit striped =
        fit_cluster(with_stripe(cluster, 2 * calibration.stripe), observations, {}, fits.next(0.6));
    if (striped.loss > 0.9 * calibration.fit.loss) break;
    calibration.fit = std::move(striped);
    calibration.stripe *= 2;
  }
  return calibration;
}

}  // namespace tutti::scenarios
