// What-if sweeps. A map of lists gives every combination; a list of maps gives each map as it is.
#pragma once

#include "algorithms/base/yaml/node.hpp"
#include "scenarios/spec/scenario.hpp"

namespace tutti::scenarios {

inline constexpr std::size_t max_variants = 1000;

/// A new value for one key.
struct Change {
  enum class Target : std::uint8_t { whole_cluster, cluster, job, workload, algorithms };

  Target target = Target::cluster;
  std::string key;  ///< without `cluster.` or `job.`
  const yaml::Node* value = nullptr;
};

struct SweepPoint {
  Variant variant;
  std::vector<Change> changes;

  /// Changes the maps of a cluster and a job. The value `none` takes a cluster's key away.
  void apply(yaml::Node& cluster, yaml::Node& job) const;
  /// The map of a study with its workload or its algorithms changed. Those are under
  /// `swept_algorithms`, and parameters for them in the map `algorithm`. Throws InputError if the
  /// study lacks a swept key.
  yaml::Node applied_to(yaml::Node study) const;
};

/// Without a sweep, there is one point that has no name and changes nothing.
/// They refer to `sweep`. Throws InputError.
std::vector<SweepPoint> points_of(const yaml::Node* sweep);

}  // namespace tutti::scenarios
