// What is under way between each two ranks of a simulation, and by which routes.
#pragma once

#include <forward_list>
#include <string>
#include <unordered_map>

#include "sim/engine/recycler.hpp"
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
  bool routed = false;
  Wire wire;
  std::forward_list<Wire> other_wires;
  TagQueue<Message> unmatched;
  TagQueue<detail::Operation> receives;
};

/// A connection lasts only while it has users, so that memory follows the traffic and not the
/// pairs.
class Connections {
 public:
  Connections(Fabric& fabric, std::size_t ranks) : fabric_(fabric), last_used_(ranks) {}

  /// It may be new, and have no user yet.
  Connection& between(Rank from, Rank to);
  /// The same, with one more user.
  Connection& use_to_send(Rank from, Rank to);
  /// Counts one user less.
  void release(Connection& connection);
  /// Forgets a receive that no message has matched.
  void withdraw(Rank from, Rank to, const detail::Operation& receive);

  /// It is routed on first use. Throws InputError if there is no route.
  Wire& wire_of(Connection& connection, topology::Way way);

  /// Who waits for whom, and which messages nobody received; empty if there is nothing.
  std::string loose_ends() const;

 private:
  Fabric& fabric_;
  std::unordered_map<std::uint64_t, Connection*> open_;
  std::vector<Connection*> last_used_;  // by sender; it stays open, to spare routing it again
  Recycler<Connection> storage_;
};

}  // namespace tutti::sim
