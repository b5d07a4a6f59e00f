// The adapters that two ranks have in common. With several, the main link carries every header,
// which keeps messages in order, and long bodies go over a further link for each adapter.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "algorithms/runtime/operation.hpp"
#include "algorithms/runtime/switch_leg.hpp"

namespace tutti::real {

class Rails {
 public:
  /// A header's `rail` is one of these, or 1 + the adapter that carries the whole body.
  static constexpr std::uint16_t main_link = 0;
  static constexpr std::uint16_t striped = 0xffff;
  /// Stripes begin at multiples of this.
  static constexpr std::size_t grain = 4096;
  /// Below this, a second system call costs more than sharing an adapter does.
  static constexpr std::size_t min_directed_size = 4096;
  /// Predictions stripe every message above this size too.
  static constexpr std::size_t max_unstriped_size = 64 << 10;

  Rails() = default;
  /// From the speeds of each rank's adapters, with 0 for unknown. Both ranks get the same.
  Rails(std::span<const std::uint32_t> mine, std::span<const std::uint32_t> theirs) {
    const std::size_t count = std::min(mine.size(), theirs.size());
    for (std::size_t i = 0; count > 1 && i < count; ++i)
      speeds_.push_back(std::min(mine[i], theirs[i]));
    if (std::ranges::count(speeds_, 0) != 0) std::ranges::fill(speeds_, 1);
  }

  /// 0 if the main link is the only one.
  std::size_t count() const { return speeds_.size(); }
  bool has(std::uint16_t rail) const { return rail == striped ? count() != 0 : rail <= count(); }

  std::uint16_t choose(const detail::Operation& send, std::size_t size) const {
    if (size < min_directed_size || count() == 0) return main_link;
    if (send.adapter == 0 || detail::SwitchLeg::of(send.adapter))
      return size > max_unstriped_size ? striped : main_link;
    return static_cast<std::uint16_t>(1 + ((send.adapter - 1U) % Channel::max_adapters % count()));
  }

  /// Calls `visit(adapter, offset, length)` for each piece of a body that is not on the main link.
  /// A stripe's length follows its adapter's speed.
  template <class Visit>
  void for_each_piece(std::uint16_t rail, std::size_t size, const Visit& visit) const {
    if (rail != striped) return visit(rail - 1U, 0, size);
    const std::uint64_t total = std::reduce(speeds_.begin(), speeds_.end(), std::uint64_t{0});
    std::uint64_t so_far = 0;
    for (std::size_t adapter = 0, begin = 0; adapter < count(); ++adapter) {
      so_far += speeds_[adapter];
      const std::size_t end = so_far == total ? size : size / grain * so_far / total * grain;
      if (end > begin) visit(adapter, begin, end - begin);
      begin = end;
    }
  }

 private:
  std::vector<std::uint32_t> speeds_;
};

}  // namespace tutti::real
