#pragma once

#include <bit>
#include <concepts>

#include "sim/model/router.hpp"

namespace tutti::topology {

/// A hash of a sequence of values. Stored files hold such hashes, so they must not change.
struct HashChain {
  void add(std::integral auto more) {
    value = Chooser::mixed(value ^ static_cast<std::uint64_t>(more));
  }
  /// Several small numbers cost little more than one.
  void add(std::uint64_t first, std::uint64_t second, std::integral auto... rest) {
    add((first * 0xd1342543de82ef95) + second, rest...);
  }
  void add(double more) { add(std::bit_cast<std::uint64_t>(more)); }
  /// Without the rotation, two chains that take in each other would become equal.
  void add(HashChain other) { add(std::rotl(other.value, 1)); }

  std::uint64_t value = 0;
};

}  // namespace tutti::topology
