#pragma once

#include <tutti/registry.hpp>

namespace tutti::detail {

/// Decides what `auto` runs in a job. Every rank must get the same answer.
class Selector {
 public:
  virtual ~Selector() = default;
  virtual Selection select(const Shape& shape) const = 0;
};

/// What `auto` runs. Without a selector, the built-in rules decide.
inline Selection select(const Shape& shape, const Selector* selector) {
  return selector != nullptr ? selector->select(shape) : select_algorithm(shape);
}

}  // namespace tutti::detail
