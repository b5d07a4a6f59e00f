#pragma once

#include <tutti/cluster.hpp>

#include "sim/topology/yaml.hpp"

namespace tutti::topology {

/// From the `cluster:` of a scenario: a map, or a scalar as for `--cluster`. The node knows its
/// file and folder. Each override is `key=value`. Throws InputError.
Cluster load_cluster(const yaml::Node& description, const std::vector<std::string>& overrides = {});

/// The map that a description stands for, which `Node::set` can then change for a sweep.
yaml::Node cluster_map(const yaml::Node& description);

/// The keys that some kind of cluster takes.
std::vector<std::string_view> cluster_keys();
/// Whether some kind of cluster takes this key, such as `spines` or `host.overhead`.
bool is_cluster_key(std::string_view key);

}  // namespace tutti::topology
