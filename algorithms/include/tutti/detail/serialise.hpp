// Users' objects as bytes, through cereal. Standard containers work as they are; for other standard
// types, include their cereal header.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/unordered_map.hpp>
#include <cereal/types/unordered_set.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>
#include <string>

namespace tutti::detail {

template <class T>
std::string serialise(const T& value) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(value);
  return std::move(bytes).str();
}

template <class T>
T deserialise(const std::string& bytes) {
  std::istringstream stream{bytes};
  T value{};
  cereal::BinaryInputArchive{stream}(value);
  return value;
}

}  // namespace tutti::detail
