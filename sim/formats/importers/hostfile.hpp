#pragma once

#include "sim/formats/importers/source.hpp"

namespace tutti::topology {

struct HostfileLine {
  std::string host;
  std::size_t slots = 0;  ///< 0 if the line gives none
};

/// Lines of `name`, `name:4` or `name slots=4`, with `#` comments. `use` may throw InputError,
/// which gets the line's place.
/// Returns notes on what was not used.
std::vector<std::string> read_hostfile(const Source& source,
                                       const std::function<void(const HostfileLine&)>& use);

}  // namespace tutti::topology
