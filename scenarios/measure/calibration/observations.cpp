#include "scenarios/measure/calibration/observations.hpp"

#include <algorithm>

#include "scenarios/studies/prediction.hpp"
#include "scenarios/studies/resolve.hpp"
#include "sim/predict/predict.hpp"

namespace tutti::scenarios {
namespace {

void note_placement(const Cluster* cluster, const topology::Placement& placement,
                    Observation& observation) {
  const auto domain_of = [&](topology::RankLocation location) {
    return cluster != nullptr ? cluster->topology().gpu_domain_of(location.host) : location.host;
  };
  std::vector<topology::HostId> domains;
  std::ranges::transform(placement.locations, std::back_inserter(domains), domain_of);
  std::ranges::sort(domains);
  observation.crosses_hosts = domains.front() != domains.back();
  observation.shares_host = std::ranges::adjacent_find(domains) != domains.end();
}

}  // namespace

Observation observe_collective(const Cluster& cluster, const topology::Placement& placement,
                               const CollectiveStudy& call, Bytes size,
                               const AlgorithmResult& algorithm, Seconds measured) {
  const auto predict = [&placement, workload = lower(call, size, algorithm)](const Cluster& changed,
                                                                             bool rough) {
    constexpr double rough_small_case = 10'000;
    return sim::predict(resolve(changed, placement, workload),
                        {.exact = false,
                         .small_case = rough ? rough_small_case : sim::max_small_case_messages,
                         .avoids_blind_spots = false,
                         .rough = rough})
        .seconds;
  };
  Observation observation{.predict = predict,
                          .measured = measured,
                          .size = size,
                          .least_message = {size.value / placement.ranks()},
                          .reduces = reduces(call.collective),
                          .is_collective = true};
  note_placement(&cluster, placement, observation);
  if (algorithm.protocol.empty()) return observation;
  observation.nccl_stand_in = algorithm.chosen.substr(0, algorithm.chosen.find(':'));
  observation.nccl_protocol = algorithm.protocol;
  observation.is_transfer = topology::nccl::Call{call.collective, size}.is_transfer();
  return observation;
}

Observation observe_protocol(const topology::Placement& placement, sim::ProtocolStep step,
                             Bytes message, std::size_t repeats, Seconds measured) {
  const auto predict = [&placement, repeats, steps = sim::PlanSteps{std::move(step)}](
                           const Cluster& cluster, bool /*rough*/) {
    return (1.0 / static_cast<double>(repeats)) *
           sim::run({cluster, {sim::JobPlan{placement, steps}}}).seconds;
  };
  Observation observation{
      .predict = predict, .measured = measured, .size = message, .least_message = message};
  note_placement(nullptr, placement, observation);
  return observation;
}

}  // namespace tutti::scenarios
