#pragma once

#include <optional>
#include <unordered_map>

#include "sim/model/topology.hpp"

namespace tutti::topology {

/// Hostfiles, jobs and fabrics often differ in letter case, or in whether a name has its domain.
class HostFinder {
 public:
  explicit HostFinder(const Topology& topology);

  bool knows(const std::string& name) const { return look_up(name).has_value(); }
  /// Throws InputError with the nearest spelling.
  HostId find(const std::string& name) const;

 private:
  std::optional<HostId> look_up(const std::string& name) const;

  std::vector<std::string_view> names_;
  std::unordered_map<std::string, HostId> exact_;
  std::unordered_map<std::string, HostId> short_;
};

}  // namespace tutti::topology
