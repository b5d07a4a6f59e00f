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

/// A search stops when no layout that is left can beat the best by this share.
inline constexpr double least_search_gain = 0.01;

struct SearchEffort {
  const Setting* origin = nullptr;  ///< whose job has the search
  std::size_t simulated = 0;
  std::size_t not_ruled_out = 0;  ///< layouts that might still win when the search hit its limit
};

/// The worst of some slow ranks or slow cables.
struct Culprit {
  Rank rank = 0;
  std::string cable{};  ///< empty for a rank
  double slowdown = 1;
  std::size_t count = 0;  ///< of its kind
  Seconds time_without{};
};

struct WorkloadRun {
  const WorkloadStudy* study = nullptr;
  const Setting* setting = nullptr;
  WorkloadResult result;
  std::shared_ptr<const Setting> found_setting{};  ///< owns `setting`, if a search made it
  std::optional<SearchEffort> search{};
  std::vector<Culprit> culprits{};
};

using WorkloadRuns = std::vector<WorkloadRun>;
using Grids = std::vector<Grid>;
using PredictedBisections = std::vector<PredictedBisection>;

/// Of the kinds of study that can be compared with measurements.
struct StudyResult {
  const Study* study = nullptr;
  std::variant<Grids, PredictedBisections> results;
};

/// The study's own, or those that the setting's variant has instead.
std::vector<std::string> algorithms_of(const CollectiveStudy& study, const Setting& setting);

/// These throw InputError before any simulation, or Error. After a stop they give what is finished.
Grids run_study(const CollectiveStudy& study, const std::vector<Setting>& settings,
                const StudyOptions& options);
PredictedBisections run_study(const BisectionStudy& study, const std::vector<Setting>& settings,
                              const StudyOptions& options);
WorkloadRuns run_study(const WorkloadStudy& study, const std::vector<Setting>& settings,
                       const StudyOptions& options);

/// Throws InputError unless every study is a collective or a bisection, without draws or swept
/// algorithms.
void check_measurable(const Scenario& scenario);
/// For a scenario that is measurable.
std::vector<StudyResult> run_studies(const Scenario& scenario, const StudyOptions& options);

}  // namespace tutti::scenarios
