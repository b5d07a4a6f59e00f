#pragma once

#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "algorithms/runtime/operation.hpp"

namespace tutti::sim {

/// Items with a `tag`, first in first out for each tag. A simulation has millions of these queues,
/// nearly all short, so the items are only linked through their `next`. A queue that grows long
/// spreads them over several lists, by a hash of their tags.
template <class Item>
class LinkedTagQueue {
 public:
  /// Null if there is none.
  const Item* any() const {
    for (const List& list : lists_.empty() ? std::span{&only_, 1} : std::span{lists_}) {
      if (list.first != nullptr) return list.first;
    }
    return nullptr;
  }

  void push(Item& item) {
    if (++count_ > max_mean_length && count_ > max_mean_length * lists_.size()) spread();
    append(item);
  }

  Item* take(detail::Tag tag) {
    return unlink(tag, [tag](const Item& each) { return each.tag == tag; });
  }

  /// Returns whether the item was queued.
  bool remove(Item& item) {
    return unlink(item.tag, [&](const Item& each) { return &each == &item; }) != nullptr;
  }

 private:
  static constexpr std::size_t max_mean_length = 2;

  struct List {
    Item* first = nullptr;
    Item* last = nullptr;
  };

  List& list_of(detail::Tag tag) {
    if (lists_.empty()) return only_;
    return lists_[(tag * 0x9e3779b97f4a7c15) >> std::countl_zero(lists_.size() - 1)];
  }

  void append(Item& item) {
    List& list = list_of(item.tag);
    item.next = nullptr;
    (list.first == nullptr ? list.first : list.last->next) = &item;
    list.last = &item;
  }

  void spread() {
    std::vector<List> earlier = std::exchange(lists_, std::vector<List>(std::bit_ceil(2 * count_)));
    earlier.push_back(std::exchange(only_, {}));
    for (const List& list : earlier) {
      for (Item* item = list.first; item != nullptr;) append(*std::exchange(item, item->next));
    }
  }

  template <class Test>
  Item* unlink(detail::Tag tag, Test test) {
    if (count_ == 0) return nullptr;
    List& list = list_of(tag);
    Item* previous = nullptr;
    for (Item* item = list.first; item != nullptr; previous = std::exchange(item, item->next)) {
      if (!test(*item)) continue;
      (previous == nullptr ? list.first : previous->next) = item->next;
      if (item == list.last) list.last = previous;
      --count_;
      return item;
    }
    return nullptr;
  }

  std::size_t count_ = 0;
  List only_;
  std::vector<List> lists_;
};

}  // namespace tutti::sim
