#include "scenarios/measure/validation/what_ran.hpp"

#include "algorithms/runtime/selector.hpp"
#include "algorithms/selection/tuning.hpp"
#include "scenarios/spec/checks.hpp"
#include "scenarios/studies/runner.hpp"
#include "sim/model/network.hpp"

namespace tutti::scenarios {

Scenario scenario_for_what_ran(std::vector<Measured>& measurements, const Cluster& cluster,
                               const JobOptions& job, const StudyOptions& options) {
  if (std::ranges::all_of(measurements, [](const Measured& each) { return each.chosen.empty(); }))
    return scenario_for(measurements, cluster, job);
  const auto tuning = tuning_of(options);
  for (const Study& study : scenario_for(measurements, cluster, job).studies) {
    const auto* call = std::get_if<CollectiveStudy>(&study.subject);
    if (call == nullptr) continue;
    const Group group = study.settings.front().placement().group();
    const Bytes element{element_of(*call).size};
    for (Measured& measured : measurements) {
      const Bytes size = measured.key.size;
      if (measured.chosen.empty() || measured.key != key_of(*call, "auto", group.size(), size))
        continue;
      const Shape shape{call->collective, &group, size.value / element.value, element, call->root};
      if (detail::select(shape, tuning.get()).choice.text() != measured.chosen)
        measured.key.algorithm = std::exchange(measured.chosen, "");
    }
  }
  return scenario_for(measurements, cluster, job);
}

}  // namespace tutti::scenarios
