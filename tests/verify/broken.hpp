// Algorithms with one deliberate fault each.
#pragma once

#include <tutti/algorithm.hpp>

namespace tutti::test {

struct Broken {
  Algorithm algorithm;
  std::string fault;
  /// How the counterexample starts, worked out from the algorithm's code.
  std::string text;
  int operations = 0;  ///< that it must name, with their source lines
};

std::vector<Broken> broken_algorithms();

}  // namespace tutti::test
