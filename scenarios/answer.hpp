// From a scenario to all that `tutti run` prints and writes.
#pragma once

#include "scenarios/present/scenario.hpp"

namespace tutti::scenarios {

/// Files to write beside the results; an empty name writes none.
struct Outputs {
  std::string report;
  std::string trace;
};

/// --report, --trace
void declare_outputs(Flags& flags, Outputs& outputs, bool traces = true);

struct Answer : ScenarioAnswer {
  std::vector<std::pair<std::string, std::string>> files{};  ///< each path with its content

  /// Throws Error.
  void write_files() const;
};

/// The page has figures if there is a report, or `options` ask for link loads.
/// After a stop, the answer has what was finished, and no files.
/// Throws InputError before any simulation, or Error.
Answer answer(const Scenario& scenario, StudyOptions options, const Outputs& outputs = {});

}  // namespace tutti::scenarios
