// What-if sweeps. A map of lists gives every combination; a list of maps gives each map as it is.
#pragma once

#include "scenarios/output/row.hpp"
#include "sim/topology/yaml.hpp"

namespace tutti::scenarios {

inline constexpr std::size_t most_variants = 1000;

/// A new value for one key.
struct Change {
  enum class Target : std::uint8_t { whole_cluster, cluster, job };

  Target target = Target::cluster;
  std::string key;  ///< without `cluster.` or `job.`
  const yaml::Node* value = nullptr;
};

struct Variant {
  std::string name;
  std::vector<Change> changes;

  /// Changes the maps of a cluster and a job. The value `none` takes a cluster's key away.
  void apply(yaml::Node& cluster, yaml::Node& job) const;
  Row fields() const;
};

/// Without a sweep, there is one variant that has no name and changes nothing.
/// The variants point into `sweep`. Throws InputError.
std::vector<Variant> variants_of(const yaml::Node* sweep);

}  // namespace tutti::scenarios
