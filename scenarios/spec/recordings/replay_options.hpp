// The keys of a replay, for the command, scenario files and Python.
#pragma once

#include <tutti/replay.hpp>

#include "scenarios/spec/options.hpp"

namespace tutti::scenarios {

/// --compute-scale, --algorithm
void declare_replay_options(Flags& flags, ReplayOptions& options);

/// The flags of JobOptions, with the default of a replay for --ranks.
void declare_replayed_job(Flags& flags, JobOptions& job);

/// By collective.
using ReplayAlgorithms = std::array<std::string, all_collectives.size()>;

/// Checks all the options. Collectives that they do not name get `usual`. Throws InputError.
ReplayAlgorithms algorithms_of(const ReplayOptions& options, std::string_view usual);

/// What a Workload holds in place of steps.
struct RecordedSteps {
  std::shared_ptr<const RecordedJob> job;
  double compute_scale = 1;
  ReplayAlgorithms algorithms;
};

}  // namespace tutti::scenarios
