// A scenario's results, for people and for scripts.
#pragma once

#include "scenarios/present/format/results.hpp"
#include "scenarios/spec/shipped.hpp"
#include "scenarios/studies/results.hpp"

namespace tutti::scenarios {

struct ScenarioAnswer {
  Results results;                 ///< with a page
  std::vector<std::string> skips;  ///< sentences that the table holds, and JSON and CSV do not
  std::vector<std::string> warnings{};
};

/// The page gets its figures if `options` asked for link loads, and says if they stopped the run.
ScenarioAnswer answer_of(const Scenario& scenario, const std::vector<StudyResult>& results,
                         const StudyOptions& options);

/// Each one's name, and the question that it answers.
Results results_of(const std::vector<ShippedScenario>& shipped);

}  // namespace tutti::scenarios
