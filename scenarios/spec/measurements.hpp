// Files of measured times, and the studies that would predict them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "scenarios/spec/logs/measured.hpp"
#include "scenarios/spec/scenario.hpp"

namespace tutti::scenarios {

/// Adds those of tutti's JSON, of CSV, or of a log of nccl-tests, OSU or the Intel MPI Benchmarks.
/// `name` stands for the text in errors. Throws InputError.
void read_measurements(std::string_view text, const std::string& name, const LogFacts& facts,
                       Measurements& into);

/// --measured, --collective, --algorithm
struct MeasuredOptions {
  std::vector<std::string> paths;
  LogFacts facts;

  void declare(Flags& flags);
  /// Throws InputError.
  Measurements read(const JobOptions& job) const;
};

/// A scenario that asks for all that was measured, on `cluster`. If `job` has a rank count, the
/// others are left out, and so may all studies be. Throws InputError.
Scenario scenario_for(const std::vector<Measured>& measurements, const Cluster& cluster,
                      const JobOptions& job);

}  // namespace tutti::scenarios
