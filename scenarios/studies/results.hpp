// The results of a scenario's studies. They point to the scenario.
#pragma once

#include "scenarios/spec/scenario.hpp"

namespace tutti::scenarios {

/// The predictions of one setting: every algorithm at every size.
struct Grid {
  const CollectiveStudy* study = nullptr;
  const Setting* setting = nullptr;
  std::vector<std::string> algorithms;
  std::vector<SizeResult> sizes;

  Bandwidth bus_bandwidth(Bytes size, Seconds time) const;
};

struct PredictedBisection : BisectionResult {
  const Setting* setting = nullptr;
};

struct WorkloadRun {
  const WorkloadStudy* study = nullptr;
  const Setting* setting = nullptr;
  WorkloadResult result;
};

using WorkloadRuns = std::vector<WorkloadRun>;
using Grids = std::vector<Grid>;
using PredictedBisections = std::vector<PredictedBisection>;

/// Of the kinds of study that can be compared with measurements.
struct StudyResult {
  const Study* study = nullptr;
  std::variant<Grids, PredictedBisections> results;
};

/// These throw InputError before any simulation, or Error. After a stop they give what is finished.
Grids run_study(const CollectiveStudy& study, const std::vector<Setting>& settings,
                const StudyOptions& options);
PredictedBisections run_study(const BisectionStudy& study, const std::vector<Setting>& settings,
                              const StudyOptions& options);
WorkloadRuns run_study(const WorkloadStudy& study, const std::vector<Setting>& settings,
                       const StudyOptions& options);

/// Throws InputError unless every study is a collective or a bisection.
void check_measurable(const Scenario& scenario);
/// For a scenario that is measurable.
std::vector<StudyResult> run_studies(const Scenario& scenario, const StudyOptions& options);

}  // namespace tutti::scenarios
