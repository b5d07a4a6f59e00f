// The simulation's records of messages and connections.
#pragma once

#include <deque>

#include "sim/run/simulation.hpp"

namespace tutti::sim {

/// What a message is doing. The last two are a rank's own work and its alarm clock.
enum class Stage : std::uint8_t {
  asking,
  leaving,
  flowing,
  travelling,
  arriving,
  reducing,
  working,
  alarm
};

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

struct Simulation::Message final : Event {
  Simulation* simulation = nullptr;
  Connection* connection = nullptr;
  Message* next = nullptr;
  detail::Operation* send = nullptr;     ///< null once done or detached
  detail::Operation* receive = nullptr;  ///< null until matched, and once detached
  Rank from = 0;
  Rank to = 0;
  detail::Tag tag = 0;
  detail::Signature signature;
  Bytes size;
  Word word = 0;
  std::string payload;
  Stage stage = Stage::leaving;
  bool matched = false;
  bool parked = false;  ///< its stage is over, but it needs a receive to go on

  CriticalPath path;  ///< up to `since`
  Seconds since;
  Seconds CriticalPath::* spent_on = nullptr;

  void begin_wait(const CriticalPath& cause, Seconds CriticalPath::* kind) {
    path = cause;
    since = simulation->now();
    spent_on = kind;
  }
  void happen() override;
};

/// One direction between two ranks.
struct Simulation::Connection {
  Rank from = 0;
  Rank to = 0;
  std::size_t users = 0;
  bool routed = false;
  Seconds latency;
  std::vector<topology::LinkId> links;
  std::vector<Message*> outgoing;  ///< the first one is flowing
  TagQueue<Message> unmatched;
  TagQueue<detail::Operation> receives;
};

/// Objects that keep their address, and their own allocations, when they are reused.
template <class T>
class Recycler {
 public:
  T& take() {
    if (unused_.empty()) return all_.emplace_back();
    T* object = unused_.back();
    unused_.pop_back();
    return *object;
  }
  void give_back(T& object) { unused_.push_back(&object); }

 private:
  std::deque<T> all_;
  std::vector<T*> unused_;
};

struct Simulation::Storage {
  Recycler<Message> messages;
  Recycler<Connection> connections;
  std::vector<Engine::Resource*> path;
};

}  // namespace tutti::sim
