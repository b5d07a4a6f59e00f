// Real elements for trials, and the serial reference for their combinations.
#pragma once

#include <tutti/element.hpp>
#include <tutti/slice.hpp>

namespace tutti::verify {

class Values {
 public:
  /// Op::custom composes affine maps, which is associative but not commutative.
  Values(Type type, Op op);

  const Element& element() const { return element_; }

  /// Writes element `index` of the contribution of `rank`.
  void make(Rank rank, std::size_t index, std::byte* out) const;

  /// Whether `found` is a right result for element `index` of ranks `low` to `high`.
  bool is_right(const std::byte* found, Rank low, Rank high, std::size_t index) const;

 private:
  bool is_within_rounding(const std::byte* found, Rank low, Rank high, std::size_t index) const;

  Element element_;
};

}  // namespace tutti::verify
