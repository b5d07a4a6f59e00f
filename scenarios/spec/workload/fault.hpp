#pragma once

#include <tutti/error.hpp>
#include <vector>

namespace tutti::scenarios {

/// Bad typed input, with the keys and indices that lead to it, so that a reader can name the line.
class FaultAt : public InputError {
 public:
  using Path = std::vector<std::string>;

  FaultAt(Path where, std::string why);

  Path path;
  std::string reason;
};

}  // namespace tutti::scenarios
