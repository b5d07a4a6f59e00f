// Runs the studies of a scenario.
#pragma once

#include "scenarios/report/page.hpp"
#include "scenarios/study/runner.hpp"
#include "scenarios/study/study.hpp"

namespace tutti::scenarios {

/// Files to write beside the results; an empty name writes none.
struct Outputs {
  std::string report;
  std::string trace;
};

struct Answer {
  Results results;
  std::vector<std::string> skips;  ///< sentences that the table holds, and JSON and CSV do not
  std::vector<std::string> warnings;
  std::vector<std::pair<std::string, std::string>> files;  ///< each path with its content

  /// Throws Error.
  void write_files() const;
};

/// The `cluster` of JSON results.
Row fields_of(const Cluster& cluster);

/// A page with the scenario's name, its clusters and what was assumed of them, but no sections.
Page page_of(const Scenario& scenario);

/// If the runner is stopped, the answer has what was finished, and no files.
/// Throws InputError before any simulation, or Error.
Answer answer(const Scenario& scenario, const Runner& runner, const Outputs& outputs = {});

}  // namespace tutti::scenarios
