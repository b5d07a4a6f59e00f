// A first-in first-out queue for each tag, for matching messages with receives.
#pragma once

#include <algorithm>
#include <array>
#include <list>
#include <unordered_map>

#include "algorithms/runtime/operation.hpp"

namespace tutti::detail {

/// `Pointer` is a plain or a smart pointer. Adding and taking cost the same however many are
/// queued.
///
/// A collective has only a few at a time, and cannot afford a hash table's allocations. So the
/// oldest few lie in an array, and the table holds only those that came after them.
template <class Pointer>
class TagQueues {
 public:
  bool empty() const { return count_ == 0 && later_.empty(); }

  void push(Tag tag, Pointer item) {
    if (count_ == oldest_.size() || !later_.empty()) [[unlikely]]
      return push_later(tag, std::move(item));
    oldest_[count_++] = {tag, std::move(item)};
  }

  /// Removes and returns the oldest with this tag, or null.
  Pointer take(Tag tag) {
    const std::size_t index = index_of(tag);
    if (index == count_) return later_.empty() ? nullptr : take_later(tag);
    Pointer item = std::move(oldest_[index].item);
    erase_at(index);
    return item;
  }

  bool contains(Tag tag) const { return index_of(tag) != count_ || later_.contains(tag); }

  /// The oldest of all, if it is in the array; otherwise null. For a fast path.
  Pointer front() const { return count_ == 0 ? nullptr : oldest_.front().item; }
  void pop_front() { erase_at(0); }

  /// One of the newest, or null if there is none.
  Pointer recent() const {
    if (!later_.empty()) return later_.begin()->second.back();
    return count_ == 0 ? nullptr : oldest_[count_ - 1].item;
  }

  /// Removes this item, and returns whether it was queued.
  bool erase(Tag tag, const Pointer& item) {
    for (std::size_t i = 0; i < count_; ++i) {
      if (oldest_[i].item != item) continue;
      erase_at(i);
      return true;
    }
    const auto queue = later_.find(tag);
    if (queue == later_.end()) return false;
    const auto found = std::ranges::find(queue->second, item);
    if (found == queue->second.end()) return false;
    queue->second.erase(found);
    if (queue->second.empty()) later_.erase(queue);
    return true;
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t i = 0; i < count_; ++i) visit(*oldest_[i].item);
    for (const auto& [tag, queue] : later_) {
      for (const Pointer& item : queue) visit(*item);
    }
  }

 private:
  struct Entry {
    Tag tag = 0;
    Pointer item = nullptr;
  };

  std::size_t index_of(Tag tag) const {
    std::size_t index = 0;
    while (index < count_ && oldest_[index].tag != tag) ++index;
    return index;
  }

  void erase_at(std::size_t index) {
    if (--count_ == index) return;
    std::move(oldest_.begin() + index + 1, oldest_.begin() + count_ + 1, oldest_.begin() + index);
  }

  [[gnu::noinline]] void push_later(Tag tag, Pointer item) {
    later_[tag].push_back(std::move(item));
  }

  [[gnu::noinline]] Pointer take_later(Tag tag) {
    const auto queue = later_.find(tag);
    if (queue == later_.end()) return nullptr;
    Pointer item = std::move(queue->second.front());
    queue->second.pop_front();
    if (queue->second.empty()) later_.erase(queue);
    return item;
  }

  std::size_t count_ = 0;
  std::array<Entry, 16> oldest_{};
  std::unordered_map<Tag, std::list<Pointer>> later_;
};

}  // namespace tutti::detail
