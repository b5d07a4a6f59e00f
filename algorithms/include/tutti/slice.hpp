// How algorithms refer to data without reading it.
#pragma once

#include <algorithm>
#include <cstddef>

namespace tutti {

using Rank = int;

namespace detail {
struct Buffer;
}

/// A range of elements in a buffer. The endpoint decides whether that is memory, only a size, or a
/// symbolic value.
struct Slice {
  detail::Buffer* buffer = nullptr;
  std::size_t offset = 0;
  std::size_t count = 0;

  /// `length` elements, from element `first` of this slice.
  Slice sub(std::size_t first, std::size_t length) const {
    return {buffer, offset + first, length};
  }

  /// Piece `i` of `of` nearly equal pieces. The first `count % of` are one element longer.
  Slice part(std::size_t i, std::size_t of) const {
    const std::size_t base = count / of;
    const std::size_t longer = count % of;
    return sub((i * base) + std::min(i, longer), base + (i < longer ? 1 : 0));
  }
};

/// Divides a vector into one block per rank, back to back in rank order.
class Blocks {
 public:
  Blocks() = default;

  /// Nearly equal blocks, cut as Slice::part cuts.
  Blocks(std::size_t count, Rank ranks)
      : base_(count / static_cast<std::size_t>(ranks)),
        longer_(count % static_cast<std::size_t>(ranks)),
        ranks_(ranks) {}

  /// Block `r` is [offsets[r], offsets[r + 1]). The `ranks + 1` offsets must outlive this view.
  static Blocks at(const std::size_t* offsets, Rank ranks) {
    Blocks blocks;
    blocks.offsets_ = offsets;
    blocks.ranks_ = ranks;
    return blocks;
  }

  Rank size() const { return ranks_; }
  std::size_t total() const { return offset(ranks_); }
  std::size_t count(Rank block) const { return offset(block + 1) - offset(block); }
  std::size_t offset(Rank block) const {
    const auto i = static_cast<std::size_t>(block);
    return offsets_ != nullptr ? offsets_[i] : (i * base_) + std::min(i, longer_);
  }

  /// True when the blocks are known to have one length.
  bool equal() const { return offsets_ == nullptr && longer_ == 0; }

  Slice of(Slice whole, Rank block) const { return range(whole, block, block + 1); }

  /// Blocks [first, last) of `whole`.
  Slice range(Slice whole, Rank first, Rank last) const {
    if (equal())
      return whole.sub(static_cast<std::size_t>(first) * base_,
                       static_cast<std::size_t>(last - first) * base_);
    return whole.sub(offset(first), offset(last) - offset(first));
  }

 private:
  const std::size_t* offsets_ = nullptr;
  std::size_t base_ = 0;
  std::size_t longer_ = 0;
  Rank ranks_ = 0;
};

}  // namespace tutti
