#include "scenarios/studies/results.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/runtime/layout.hpp"
#include "scenarios/spec/checks.hpp"
#include "scenarios/studies/bisection_sweep.hpp"
#include "scenarios/studies/layout_search.hpp"
#include "scenarios/studies/prediction.hpp"
#include "scenarios/studies/runner.hpp"

namespace tutti::scenarios {

Bandwidth Grid::bus_bandwidth(Bytes size, Seconds time) const {
  return detail::bus_factor(study->collective, setting->ranks()) * (size / time);
}

std::vector<std::string> algorithms_of(const CollectiveStudy& study, const Setting& setting) {
  return setting.algorithms.empty() ? algorithms_of(study) : setting.algorithms;
}

Grids run_study(const CollectiveStudy& study, const std::vector<Setting>& settings,
                const StudyOptions& options) {
  const std::vector<PlacedJob> jobs{settings.begin(), settings.end()};
  std::vector<CollectiveStudy> studies(settings.size(), without_idle_planners(study, jobs));
  for (std::size_t i = 0; i < settings.size(); ++i) {
    if (!settings[i].algorithms.empty()) studies[i].algorithms = settings[i].algorithms;
  }
  Grids grids;
  for (std::vector<SizeResult>& sizes : predict_each(jobs, studies, options)) {
    const std::size_t i = grids.size();
    grids.push_back({&study, &settings[i], studies[i].algorithms, std::move(sizes)});
  }
  return grids;
}

PredictedBisections run_study(const BisectionStudy& study, const std::vector<Setting>& settings,
                              const StudyOptions& options) {
  const std::vector<PlacedJob> jobs{settings.begin(), settings.end()};
  PredictedBisections bisections;
  for (std::size_t i = 0;
       std::vector<BisectionResult> & results : bisect_each(jobs, study, options)) {
    for (BisectionResult& result : results) bisections.push_back({std::move(result), &settings[i]});
    ++i;
  }
  return bisections;
}

WorkloadRuns run_study(const WorkloadStudy& study, const std::vector<Setting>& settings,
                       const StudyOptions& options) {
  std::vector<std::vector<WorkloadJob>> cases;
  for (const Setting& setting : settings) {
    if (setting.impossibility() == nullptr && !setting.jobs.front().search)
      cases.push_back(setting.workloads());
  }
  std::size_t searches = std::ranges::count_if(
      settings, [](const Setting& setting) { return setting.jobs.front().search != nullptr; });
  Stages stages{options};
  std::vector<WorkloadResult> results;
  if (!cases.empty()) results = predict_jobs(cases, stages.next_of(searches + 1));
  auto next = results.begin();
  WorkloadRuns runs;
  for (const Setting& setting : settings) {
    if (const Impossibility* impossible = setting.impossibility()) {
      runs.push_back({&study, &setting, {.skip = Skip{.refusal = impossible->reason}}});
    } else if (setting.jobs.front().search) {
      std::ranges::move(search_layouts(study, setting, stages.next_of(searches--)),
                        std::back_inserter(runs));
    } else {
      runs.push_back({&study, &setting, std::move(*next++)});
    }
  }
  return runs;
}

void check_measurable(const Scenario& scenario) {
  for (const Study& study : scenario.studies) {
    const auto sweeps_algorithms = [](const Setting& each) { return !each.algorithms.empty(); };
    if (study.draws > 0 || std::ranges::any_of(study.settings, sweeps_algorithms)) {
      throw InputError(
          fmt::format("the study '{}' has draws or sweeps its algorithms, so it cannot be measured",
                      study.name));
    }
    if (study.subject.type() == typeid(CollectiveStudy) ||
        study.subject.type() == typeid(BisectionStudy))
      continue;
    throw InputError(fmt::format(
        "the study '{}' is a workload, and only collectives and bisection can be measured",
        study.name));
  }
}

std::vector<StudyResult> run_studies(const Scenario& scenario, const StudyOptions& options) {
  std::vector<StudyResult> all;
  Stages stages{options};
  for (std::size_t left = scenario.studies.size(); const Study& study : scenario.studies) {
    if (options.stopped()) break;
    const StudyOptions stage = stages.next_of(left--);
    if (const auto* collective = std::any_cast<CollectiveStudy>(&study.subject))
      all.push_back({&study, run_study(*collective, study.settings, stage)});
    if (const auto* bisection = std::any_cast<BisectionStudy>(&study.subject))
      all.push_back({&study, run_study(*bisection, study.settings, stage)});
  }
  return all;
}

}  // namespace tutti::scenarios
