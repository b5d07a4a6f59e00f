// What the runtime asks when a call leaves its algorithm to `auto`. selection/ implements it.
#pragma once

#include <tutti/registry.hpp>

namespace tutti::detail {

/// Every rank of a job must get the same answers.
class Selector {
 public:
  virtual ~Selector() = default;

  virtual Selection select(const Shape& shape) const = 0;
  /// For a call whose elements are a container's partitions, whose sizes no rank knows.
  virtual Selection select_for_partitions(Shape shape) const = 0;
};

/// The name by which a call asks for select_for_partitions. No algorithm can have it.
inline constexpr std::string_view auto_for_partitions = "auto (partitions)";

}  // namespace tutti::detail
