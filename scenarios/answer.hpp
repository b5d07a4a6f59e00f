// From a scenario to all that `tutti run` prints and writes.
#pragma once

#include "scenarios/outputs.hpp"
#include "scenarios/present/format/results.hpp"
#include "scenarios/spec/scenario.hpp"

namespace tutti::scenarios {

struct Answer {
  Results results;                   ///< with a page
  std::vector<std::string> skips{};  ///< sentences that the table holds, and JSON and CSV do not
  std::vector<std::string> warnings{};
  std::vector<OutputFile> files{};
};

/// The page has figures if an output needs them, or `options` ask for link loads.
/// After a stop, the answer has what was finished, and no files. Of ranks that share the work, only
/// rank 0 gets files.
/// Throws InputError before any simulation, or Error.
Answer answer(const Scenario& scenario, StudyOptions options, const Outputs& outputs = {});

}  // namespace tutti::scenarios
