#include <tutti/detail/partitions.hpp>

#include "algorithms/base/text.hpp"

namespace tutti::detail {

std::size_t partition_of(std::string_view key, std::size_t partitions) {
  return partition_of(stable_hash(key), partitions);
}

std::size_t partition_of(std::uint64_t key, std::size_t partitions) {
  // SplitMix64's last steps, so that keys with a common stride still spread.
  key = (key ^ (key >> 30U)) * 0xbf58476d1ce4e5b9;
  key = (key ^ (key >> 27U)) * 0x94d049bb133111eb;
  return (key ^ (key >> 31U)) % partitions;
}

}  // namespace tutti::detail
