// Splits a map or a set by the hash of its keys, so that each rank merges a share.
#pragma once

#include <cereal/archives/portable_binary.hpp>
#include <tuple>
#include <tutti/detail/merge.hpp>
#include <tutti/detail/serialise.hpp>
#include <vector>

namespace tutti::detail {

std::size_t partition_of(std::string_view key, std::size_t partitions);
std::size_t partition_of(std::uint64_t key, std::size_t partitions);

/// Whether equal values of T have the same bytes. That is not so for floats (0.0 and −0.0), and is
/// unknown for a type with a comparison of its own.
template <class T>
inline constexpr bool has_one_form = std::integral<T> || std::same_as<T, std::string>;
template <class First, class Second>
inline constexpr bool has_one_form<std::pair<First, Second>> =
    has_one_form<First> && has_one_form<Second>;
template <class... Parts>
inline constexpr bool has_one_form<std::tuple<Parts...>> = (has_one_form<Parts> && ...);
template <class T>
inline constexpr bool has_one_form<std::vector<T>> = has_one_form<T>;
template <class T, std::size_t size>
inline constexpr bool has_one_form<std::array<T, size>> = has_one_form<T>;

template <class Container>
concept HasStandardComparison = is_instance<typename Container::key_compare, std::less> ||
                                is_instance<typename Container::key_compare, std::greater> ||
                                is_instance<typename Container::key_equal, std::equal_to>;

/// Keys that the container considers equal must go to the same partition. If their bytes may
/// differ, all keys go to the first partition.
template <class Container, class Key>
std::size_t partition_of_key(const Key& key, std::size_t partitions) {
  if constexpr (!HasStandardComparison<Container> || !has_one_form<Key>) {
    return 0;
  } else if constexpr (std::integral<Key>) {
    return partition_of(static_cast<std::uint64_t>(key), partitions);
  } else if constexpr (std::same_as<Key, std::string>) {
    return partition_of(std::string_view{key}, partitions);
  } else {
    using Archive = cereal::PortableBinaryOutputArchive;
    std::ostringstream bytes;
    Archive{bytes, Archive::Options::LittleEndian()}(key);
    return partition_of(bytes.view(), partitions);
  }
}

template <class Container>
std::vector<Container> partitions_of(const Container& container, std::size_t count) {
  std::vector<Container> partitions(count);
  for (const auto& entry : container) {
    if constexpr (Map<Container>) {
      partitions[partition_of_key<Container>(entry.first, count)].insert(entry);
    } else {
      partitions[partition_of_key<Container>(entry, count)].insert(entry);
    }
  }
  return partitions;
}

}  // namespace tutti::detail
