// Clusters from the text of a file.
#pragma once

#include "tests/sim/model/clusters.hpp"

namespace tutti::topology {

inline DescribedCluster described(std::string_view text,
                                  const std::vector<std::string>& overrides = {}) {
  const test::TemporaryFolder folder;
  return load_cluster(folder.write("file", text), overrides);
}

inline Cluster from_text(std::string_view text, const std::vector<std::string>& overrides = {}) {
  return described(text, overrides).cluster;
}

inline std::string refusal_of(std::string_view text) {
  return test::error_of([&] { from_text(text, {"bandwidth=1Gbps"}); });
}

}  // namespace tutti::topology
