#pragma once

#include <tutti/cluster.hpp>

#include "algorithms/base/yaml/node.hpp"

namespace tutti::topology {

/// A cluster beside the keys that describe it, for writing it to a file again.
struct DescribedCluster {
  Cluster cluster;
  yaml::Node keys;  ///< with the overrides
};

/// From the `cluster:` of a scenario: a map, or a scalar as for `--cluster`. The node knows its
/// file and folder. Each override is `key=value`. Throws InputError.
DescribedCluster load_cluster(const yaml::Node& description,
                              const std::vector<std::string>& overrides = {});
/// The same from the value of `--cluster`.
DescribedCluster load_cluster(std::string_view description,
                              const std::vector<std::string>& overrides = {});

/// The map that a description stands for, which `Node::set` can then change for a sweep.
yaml::Node cluster_map(const yaml::Node& description);

/// The `seed` in such a map, or its default.
std::uint64_t seed_of(const yaml::Node& keys);

/// The keys that some kind of cluster takes.
std::vector<std::string_view> cluster_keys();
/// Whether some kind of cluster takes this key, such as `spines` or `host.overhead`.
bool is_cluster_key(std::string_view key);

}  // namespace tutti::topology
