// Matches messages with receives, first in first out for each source, destination and tag.
#pragma once

#include <forward_list>
#include <string>
#include <unordered_map>

#include "sim/run/message.hpp"

namespace tutti::sim {

/// Items with a `tag`, linked through their `next`, first in first out for each tag.
template <class Item>
struct TagQueue {
  Item* first = nullptr;
  Item* last = nullptr;

  void push(Item& item) {
    item.next = nullptr;
    (first == nullptr ? first : last->next) = &item;
    last = &item;
  }
  Item* take(detail::Tag tag) {
    return take_if([tag](const Item& item) { return item.tag == tag; });
  }
  bool remove(const Item& wanted) {
    return take_if([&](const Item& item) { return &item == &wanted; }) != nullptr;
  }

 private:
  template <class Test>
  Item* take_if(Test test) {
    Item* previous = nullptr;
    for (Item* item = first; item != nullptr; previous = std::exchange(item, item->next)) {
      if (!test(*item)) continue;
      (previous == nullptr ? first : previous->next) = item->next;
      if (item == last) last = previous;
      return item;
    }
    return nullptr;
  }
};

/// One direction between two ranks.
struct Connection {
  Rank from = 0;
  Rank to = 0;
  std::size_t users = 0;
  bool routed = false;  ///< whether `queue` has its path
  SendQueue queue;
  std::forward_list<SendQueue> other_queues;
  TagQueue<Message> unmatched;
  TagQueue<detail::Operation> receives;
};

/// A connection exists only while it has users, so that memory grows with the traffic in flight and
/// not with the number of pairs. A match throws CommunicationError if the two ranks disagree.
class Matcher {
 public:
  explicit Matcher(std::size_t ranks) : last_used_(ranks) {}

  /// Returns the connection, with one more user.
  Connection& open(Rank from, Rank to);
  /// Counts one user less.
  void release(Connection& connection);

  /// Matches the message, or keeps it until a receive does.
  static void add_message(Message& message);
  /// Returns the message that the receive matches, or keeps the receive and returns null.
  Message* add_receive(Rank rank, detail::Operation& receive);
  /// Forgets a receive that no message has matched.
  void withdraw(Rank rank, const detail::Operation& receive);

  /// A line for each rank that waits, and for each message that nobody received; or nothing.
  std::string describe_unmatched() const;

 private:
  Connection& between(Rank from, Rank to);

  std::unordered_map<std::uint64_t, Connection*> open_;
  std::vector<Connection*> last_used_;  // by sender; it stays open, to spare routing it again
  Recycler<Connection> storage_;
};

}  // namespace tutti::sim
