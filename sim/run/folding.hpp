// Ranks and links that behave alike, so that the first of each class can stand for all of it.
#pragma once

#include <cstdint>
#include <vector>

namespace tutti::sim {

/// A division of ranks, or of links, into classes. If it is empty, each is a class of its own.
struct Classes {
  std::uint32_t first_of(std::size_t member) const {
    return first.empty() ? static_cast<std::uint32_t>(member) : first[member];
  }
  std::uint32_t size_of(std::size_t member) const {
    return first.empty() ? 1 : sizes[first[member]];
  }

  std::vector<std::uint32_t> first;  ///< by member: the lowest of its class
  std::vector<std::uint32_t> sizes;  ///< by the first of a class
  std::size_t count = 0;
};

struct Folding {
  Classes ranks;
  Classes links;  ///< by LinkId
};

}  // namespace tutti::sim
