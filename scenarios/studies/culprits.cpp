#include "scenarios/studies/culprits.hpp"

#include <algorithm>

#include "scenarios/studies/comparisons.hpp"
#include "sim/model/audit.hpp"
#include "sim/model/names.hpp"
#include "sim/model/wiring.hpp"

namespace tutti::scenarios {
namespace {

struct Suspect {
  Culprit culprit;
  std::vector<WorkloadJob> without;
};

std::optional<Suspect> slow_ranks_of(const Setting& setting) {
  const JobSpec& first = setting.jobs.front();
  Job request = first.request;
  Culprit culprit;
  for (Straggler& each : request.stragglers) {
    if (each.slowdown <= 1) continue;
    ++culprit.count;
    if (each.slowdown > culprit.slowdown) {
      culprit.slowdown = each.slowdown;
      culprit.rank = each.rank;
    }
    each.slowdown = 1;
  }
  if (culprit.count == 0) return std::nullopt;
  std::erase_if(request.stragglers,
                [](const Straggler& each) { return each.slowdown == 1 && each.delay.value == 0; });
  Suspect suspect{culprit, setting.workloads()};
  suspect.without.front().job = PlacedJob{setting.cluster(), request};
  return suspect;
}

std::optional<Suspect> slow_cables_of(const WorkloadRun& run) {
  const Cluster& cluster = run.setting->cluster();
  std::vector<topology::Finding> faults = topology::find_faults(cluster.topology());
  std::erase_if(faults, [](const topology::Finding& fault) {
    return fault.kind != topology::Finding::Kind::slow_cable || !fault.cable;
  });
  if (faults.empty()) return std::nullopt;
  // The cable to name is the one that some step keeps busy for longest, or else the slowest.
  const auto blame_of = [&](const topology::Finding& fault) {
    Seconds busy;
    const auto link = static_cast<topology::LinkId>(2 * fault.cable.value_or(0));
    const std::array names{topology::link_name(cluster, link),
                           topology::link_name(cluster, link + 1)};
    for (const StepResult& step : run.result.jobs.front().by_step) {
      if (std::ranges::count(names, step.bottleneck.name) > 0) busy += step.bottleneck.busy;
    }
    return std::pair{busy.value, fault.expected / fault.actual};
  };
  const topology::Finding worst = std::ranges::max(faults, {}, blame_of);
  auto mended = std::make_shared<topology::Topology>(cluster.topology());
  for (const topology::Finding& fault : faults)
    mended->cable(fault.cable.value_or(0)).bandwidth = {fault.expected};
  Suspect suspect{{.cable = topology::cable_name(*mended, worst.cable.value_or(0)),
                   .slowdown = worst.expected / worst.actual,
                   .count = faults.size()},
                  run.setting->workloads()};
  for (std::size_t i = 0; i < suspect.without.size(); ++i)
    suspect.without[i].job = PlacedJob{Cluster{mended}, run.setting->jobs[i].request};
  return suspect;
}

}  // namespace

bool may_have_culprits(const Setting& setting) {
  return setting.impossibility() == nullptr &&
         (std::ranges::any_of(setting.jobs.front().request.stragglers,
                              [](const Straggler& each) { return each.slowdown > 1; }) ||
          topology::is_uneven(setting.cluster().topology()));
}

std::vector<Culprit> culprits_of(const WorkloadRun& run, StudyOptions options) {
  options.link_loads = false;
  std::vector<Culprit> culprits;
  for (const std::optional<Suspect>& suspect : {slow_ranks_of(*run.setting), slow_cables_of(run)}) {
    if (!suspect) continue;
    const WorkloadResult result = predict_jobs(suspect->without, options);
    if (result.jobs.empty()) continue;
    const double noise = std::max(
        {least_change, run.result.together.error_estimate, result.together.error_estimate});
    const Seconds without = result.jobs.front().seconds;
    if (run.result.jobs.front().seconds <= (1 + noise) * without) continue;
    culprits.push_back(suspect->culprit);
    culprits.back().time_without = without;
  }
  return culprits;
}

}  // namespace tutti::scenarios
