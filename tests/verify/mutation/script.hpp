// An algorithm's operations in one case, as data that can be changed and then run on any endpoint.
#pragma once

#include <tutti/algorithm.hpp>

#include "algorithms/runtime/operation.hpp"

namespace tutti::test {

/// Buffer 0 is Arguments::data, 1 is Arguments::input, and the others are scratch.
struct Place {
  std::size_t buffer = 0;
  std::size_t offset = 0;
  std::size_t count = 0;

  friend bool operator==(const Place&, const Place&) = default;
};

/// Posts an operation as request number `request`, or awaits that request.
struct Line {
  std::size_t request = 0;
  bool awaits = false;
  detail::Operation::Kind kind{};
  Order order{};
  Rank peer = 0;
  unsigned lane = 0;
  Place data{}, left{}, right{};

  friend bool operator==(const Line&, const Line&) = default;
};

struct Script {
  std::vector<Line> lines;
  std::vector<std::size_t> buffer_sizes;
  std::size_t requests = 0;
};

/// A script for each rank, with strands one after another. Empty if the algorithm uses words.
std::vector<Script> record(const Choice& choice, const Group& world, std::size_t count, Rank root);

Task perform(Channel channel, Arguments arguments, const Script* script);

}  // namespace tutti::test
