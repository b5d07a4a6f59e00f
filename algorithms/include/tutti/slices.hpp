// Several slices that travel as one message.
#pragma once

#include <span>
#include <tutti/slice.hpp>

namespace tutti {

/// The slices of a message, in their order. This is a view, and must outlive the request.
class Slices {
 public:
  /// The slices of `list`, which must outlive this view.
  explicit Slices(std::span<const Slice> list);

  /// `size` blocks of `whole`, starting at block `first` and `stride` blocks apart, wrapping around
  /// at the end. With equal blocks, the cost of a prediction does not grow with `size`.
  Slices(Slice whole, Blocks blocks, Rank first, Rank stride, Rank size);

  std::size_t size() const { return size_; }
  Slice operator[](std::size_t i) const;

  /// The total number of elements.
  std::size_t count() const { return count_; }
  /// Returns the range from this element of the message to the end of its slice. `element` must be
  /// below count().
  Slice from(std::size_t element) const;

  /// Slices that together cover all of these, for checking their bounds.
  std::span<const Slice> extents() const { return is_list() ? list_ : std::span{&whole_, 1}; }

 private:
  bool is_list() const { return blocks_.size() == 0; }

  std::span<const Slice> list_;
  Slice whole_;
  Blocks blocks_;
  std::size_t first_ = 0;
  std::size_t stride_ = 0;
  std::size_t size_ = 0;
  std::size_t count_ = 0;
};

}  // namespace tutti
