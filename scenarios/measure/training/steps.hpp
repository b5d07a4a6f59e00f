// Measured training steps beside their predictions.
#pragma once

#include "scenarios/spec/logs/measured.hpp"
#include "scenarios/spec/options.hpp"

namespace tutti::scenarios {

struct ComparedStep {
  const MeasuredStep* measured = nullptr;
  PlacedJob job;
  std::optional<TrainingStep> step{};  ///< nothing if the layout is impossible
  std::optional<Seconds> predicted{};
  std::optional<Skip> skip{};

  /// Of the time, as a fraction of the measured one, if both are known.
  std::optional<double> error() const;
  std::optional<double> memory_error() const;
};

/// Plans each step on its GPUs of the cluster. If `job` has a rank count, the others are left out.
/// Throws InputError if the cluster is too small, or if no step is possible.
std::vector<ComparedStep> plan_steps(const std::vector<MeasuredStep>& steps, const Cluster& cluster,
                                     const JobOptions& job);

void predict_steps(std::vector<ComparedStep>& steps, const StudyOptions& options);

/// Runs that differ only in their layout.
struct LayoutContest {
  std::size_t layouts = 0;
  const ComparedStep* picked = nullptr;  ///< the fastest prediction that fits
  const ComparedStep* fastest = nullptr;

  /// How much longer the pick really took; nothing if it ran out of memory.
  std::optional<double> loss() const;
};

std::vector<LayoutContest> contests_among(const std::vector<ComparedStep>& steps);

}  // namespace tutti::scenarios
