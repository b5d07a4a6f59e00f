#pragma once

#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

namespace tutti::detail {

/// 0 to `count - 1` in an order fixed by `seed` and `stream`. Unlike std::shuffle, it is the same
/// with every standard library.
template <class T>
std::vector<T> shuffled(std::size_t count, std::uint64_t seed, std::uint64_t stream = 0) {
  std::seed_seq seeds{seed, seed >> 32U, stream};
  std::mt19937_64 random{seeds};
  std::vector<T> order(count);
  std::iota(order.begin(), order.end(), T{0});
  for (std::size_t left = count; left > 1; --left)
    std::swap(order[left - 1], order[random() % left]);
  return order;
}

}  // namespace tutti::detail
