// Results in the form that all kinds of study have in common, for comparing draws and prices.
#pragma once

#include "scenarios/spec/scenario.hpp"

namespace tutti::scenarios {

/// The times of one case over its draws.
struct Distribution {
  std::size_t draws = 0;
  std::size_t disconnected = 0;
  std::vector<Seconds> times{};  ///< ascending, of the draws that have a result
  std::size_t worst_draw = 0;    ///< from 1

  /// These need a time. The 95th percentile is the least time that 95% of the times do not exceed.
  Seconds median() const;
  Seconds p95() const;
  Seconds worst() const { return times.back(); }
};

/// The time of one row.
struct Timing {
  const Setting* setting = nullptr;
  std::string label;                 ///< the setting's, with the layout if a search found it
  std::string question{};            ///< such as the size; empty if the study has only one
  Bytes size{};                      ///< exactly, since two sizes may read alike
  std::string entrant{};             ///< the algorithm, if a study can have several
  std::optional<Seconds> seconds{};  ///< nothing for a skipped case
  /// Whether it may stand for its setting: it is of the largest size or the first job, and it fits.
  bool is_contender = false;
  bool is_asked_for = false;  ///< whether the user named or loaded the algorithm
  double work = 1;            ///< a training step's tokens; times are compared for equal work
  std::optional<Distribution> distribution{};

  /// With draws, their median.
  Seconds typical() const { return distribution ? distribution->median() : *seconds; }
  double time_for_work() const { return typical().value / work; }
};

/// Gives each of `timings`, which are of the study's settings, its distribution. `further` are of
/// the study's further draws.
void add_distributions(const Study& study, std::vector<Timing>& timings,
                       const std::vector<Timing>& further);

/// Of each setting that has a contender with a time, the fastest one.
std::vector<Timing> best_of_each_setting(const std::vector<Timing>& timings);

}  // namespace tutti::scenarios
