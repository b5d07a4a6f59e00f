// Matches messages with receives, first in first out for each source, destination and tag.
#pragma once

#include <array>
#include <forward_list>
#include <string>
#include <unordered_map>

#include "algorithms/runtime/tag_queues.hpp"
#include "sim/run/message.hpp"

namespace tutti::sim {

/// Items with a `tag`, first in first out for each tag. A simulation has millions of these queues,
/// nearly all short, so the oldest items are only linked through their `next`.
template <class Item>
class LinkedTagQueue {
 public:
  /// Null if there is none.
  const Item* any() const { return first_ != nullptr || !later_ ? first_ : later_->recent(); }

  void push(Item& item) {
    if (linked_ == max_linked || later_) [[unlikely]] {
      if (!later_) later_ = std::make_unique<detail::TagQueues<Item*>>();
      return later_->push(item.tag, &item);
    }
    ++linked_;
    item.next = nullptr;
    (first_ == nullptr ? first_ : last_->next) = &item;
    last_ = &item;
  }

  Item* take(detail::Tag tag) {
    Item* item = unlink([tag](const Item& each) { return each.tag == tag; });
    if (item != nullptr || !later_) return item;
    item = later_->take(tag);
    if (later_->empty()) later_.reset();
    return item;
  }

  /// Returns whether the item was queued.
  bool remove(Item& item) {
    if (unlink([&](const Item& each) { return &each == &item; }) != nullptr) return true;
    return later_ && later_->erase(item.tag, &item);
  }

 private:
  static constexpr unsigned max_linked = 64;

  template <class Test>
  Item* unlink(Test test) {
    Item* previous = nullptr;
    for (Item* item = first_; item != nullptr; previous = std::exchange(item, item->next)) {
      if (!test(*item)) continue;
      (previous == nullptr ? first_ : previous->next) = item->next;
      if (item == last_) last_ = previous;
      --linked_;
      return item;
    }
    return nullptr;
  }

  Item* first_ = nullptr;
  Item* last_ = nullptr;
  unsigned linked_ = 0;
  std::unique_ptr<detail::TagQueues<Item*>> later_;
};

/// One direction between two ranks.
struct Connection {
  Rank from = 0;
  Rank to = 0;
  std::size_t users = 0;
  bool routed = false;  ///< whether `queue` has its path
  SendQueue queue;
  std::forward_list<SendQueue> other_queues;
  LinkedTagQueue<Message> unmatched;
  LinkedTagQueue<detail::Operation> receives;
};

/// A connection exists only while it has users, so that memory grows with the traffic in flight and
/// not with the number of pairs. A match throws CommunicationError if the two ranks disagree.
class Matcher {
 public:
  explicit Matcher(std::size_t ranks) : senders_(ranks) {}

  /// Returns the connection, with one more user.
  Connection& open(Rank from, Rank to);
  /// Counts one user less.
  void release(Connection& connection);

  /// Matches the message, or keeps it until a receive does.
  static void add_message(Message& message);
  /// Returns the message that the receive matches, or keeps the receive and returns null.
  Message* add_receive(Rank rank, detail::Operation& receive);
  /// Forgets a receive that no message has matched.
  void withdraw(Rank rank, detail::Operation& receive);

  /// A line for each rank that waits, and for each message that nobody received; or nothing.
  std::string describe_unmatched() const;

 private:
  // Most ranks have few connections at a time. Those are found in one cache line, with no hashing.
  struct alignas(64) Sender {
    static constexpr std::size_t near = 4;
    static constexpr Rank nobody = -1;

    std::array<Rank, near> peers{nobody, nobody, nobody, nobody};
    std::array<Connection*, near> connections{};
    Connection* last_used = nullptr;  // it stays open, to spare routing it again
    std::size_t others = 0;           // in `others_`
  };

  Connection* find(Rank from, Rank to) const;
  Connection& between(Rank from, Rank to);

  std::vector<Sender> senders_;
  std::unordered_map<std::uint64_t, Connection*> others_;
  Recycler<Connection> storage_;
};

}  // namespace tutti::sim
