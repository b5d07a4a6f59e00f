#pragma once

#include "algorithms/base/yaml/node.hpp"

namespace tutti::topology {

/// Each key of a cluster can be read, but no cluster has all these values. In a sweep, that ends
/// only one variant.
class ImpossibleCluster : public InputError {
 public:
  ImpossibleCluster(const std::string& with_place, std::string cause)
      : InputError(with_place), reason(std::move(cause)) {}

  std::string reason;  ///< without the file and the line
};

/// As `place.fail(cause)`, but throws ImpossibleCluster.
[[noreturn]] inline void refuse_cluster(const yaml::Node& place, const std::string& cause) {
  try {
    place.fail(cause);
  } catch (const InputError& error) {
    const bool names_key = place.is_scalar() && !place.key().empty();
    throw ImpossibleCluster(error.what(), names_key ? place.key() + ": " + cause : cause);
  }
}

}  // namespace tutti::topology
