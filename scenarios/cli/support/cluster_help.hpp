// The part of --help that lists what --cluster accepts.
#pragma once

#include <string>

namespace tutti::scenarios {

/// Each kind of cluster with its keys, and the keys that all kinds share.
std::string cluster_kinds_help();
/// The same, followed by the host presets and the keys under `host`.
std::string cluster_keys_help();

}  // namespace tutti::scenarios
