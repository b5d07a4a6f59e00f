#include "scenarios/measure/validation/what_ran.hpp"

#include "algorithms/selection/tuned_selector.hpp"
#include "scenarios/spec/checks.hpp"
#include "scenarios/studies/runner.hpp"
#include "sim/model/network.hpp"

namespace tutti::scenarios {

Scenario scenario_for_what_ran(std::vector<Measured>& measurements, const Cluster& cluster,
                               const JobOptions& job, const StudyOptions& options) {
  Scenario scenario = scenario_for(measurements, cluster, job);
  const auto tuning = tuning_of(options);
  bool renamed = false;
  for (const Study& study : scenario.studies) {
    const auto* call = std::any_cast<CollectiveStudy>(&study.subject);
    if (call == nullptr) continue;
    const Group group = study.settings.front().placement().group();
    for (Measured& measured : measurements) {
      const Bytes size = measured.key.size;
      if (measured.chosen.empty() || measured.key != key_of(*call, "auto", group.size(), size) ||
          selection::select(shape_of(*call, group, size), tuning.get()).choice.text() ==
              measured.chosen)
        continue;
      measured.key.algorithm = std::exchange(measured.chosen, "");
      renamed = true;
    }
  }
  if (renamed) scenario = scenario_for(measurements, cluster, job);
  return scenario;
}

}  // namespace tutti::scenarios
