// Several slices that travel as one message.
#pragma once

#include <span>
#include <tutti/slice.hpp>

namespace tutti {

/// The slices of a message, in their order. This is a view, and must outlive the request.
class Slices {
 public:
  /// Any slices. The list must outlive this view.
  explicit Slices(std::span<const Slice> list);

  /// `size` blocks of `whole`, from block `first` on and `stride` blocks apart, going round at the
  /// end. With equal blocks, a prediction takes no longer for many of these than for one.
  Slices(Slice whole, Blocks blocks, Rank first, Rank stride, Rank size);

  std::size_t size() const { return size_; }
  Slice operator[](std::size_t i) const;

  /// The elements of all the slices.
  std::size_t count() const { return count_; }
  /// The rest of the slice that holds this element of the message, which is below count().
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
