#pragma once

#include "tests/scenarios/folder.hpp"

namespace tutti::test {

/// Two leaves of four ideal hosts. Bytes take a nanosecond each on every cable.
inline const std::string small_fabric = R"(cluster:
  {kind: leaf-spine, leaves: 2, hosts_per_leaf: 4, spines: 4, bandwidth: 1GB/s, latency: 0s, host: ideal}
)";

class WithScenario : public InFolder {
 protected:
  /// The command that runs this scenario in the test's folder.
  std::string run(const std::string& text) const {
    folder.write("my.yaml", text);
    return here("tutti run my.yaml");
  }
};

inline std::string dying_plugin() { return library_dir() / "libtest-dying.so"; }

}  // namespace tutti::test
