// The buffers in which two ranks pass long frames. Whoever reads a buffer keeps it for its own next
// frame. Its cache lines then change cores once for each use. With a ring for each direction they
// would change twice: to the reader, and back to the writer.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <vector>

namespace tutti::real {

class Buffers {
 public:
  using Index = std::uint8_t;
  /// A bit for each buffer, which a rank flips to give it to the other.
  using Gifts = std::atomic<std::uint64_t>;
  static constexpr std::size_t count = 64;

  explicit Buffers(bool first_half) {
    free_.reserve(count);
    for (Index i = 0; i < share; ++i)
      free_.push_back(static_cast<Index>(first_half ? i : share + i));
  }

  /// Whether `take` has one, counting those that the other rank gave.
  bool any_free(const Gifts& theirs) {
    if (free_.empty()) collect(theirs);
    return !free_.empty();
  }

  /// The one that was read last, which is the likeliest to be in the cache.
  Index take() {
    const Index index = free_.back();
    free_.pop_back();
    return index;
  }

  /// A rank keeps at most half, gifts included, so that the other never runs out while this one
  /// reads.
  void keep_or_give(Index index, Gifts& mine, const Gifts& theirs) {
    collect(theirs);
    if (free_.size() < share) return free_.push_back(index);
    given_ ^= std::uint64_t{1} << index;
    mine.store(given_, std::memory_order_release);
  }

 private:
  static constexpr std::size_t share = count / 2;

  void collect(const Gifts& theirs) {
    std::uint64_t gifts = theirs.load(std::memory_order_acquire) ^ seen_;
    seen_ ^= gifts;
    for (; gifts != 0; gifts &= gifts - 1)
      free_.push_back(static_cast<Index>(std::countr_zero(gifts)));
  }

  std::vector<Index> free_;
  std::uint64_t given_ = 0;
  std::uint64_t seen_ = 0;
};

}  // namespace tutti::real
