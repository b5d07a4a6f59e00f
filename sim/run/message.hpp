// The simulation's records of messages and connections.
#pragma once

#include <forward_list>

#include "sim/engine/recycler.hpp"
#include "sim/model/nccl.hpp"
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

/// Messages of a connection that take one route, and so go one after another.
struct Simulation::Wire {
  topology::Way way;
  Fabric::Route route;
  Message* first_outgoing = nullptr;  ///< it is flowing
  Message* last_outgoing = nullptr;
};

struct Simulation::Message final : Event {
  Simulation* simulation = nullptr;
  Connection* connection = nullptr;
  Wire* wire = nullptr;
  CallModel model;
  Message* next = nullptr;  ///< among the unmatched
  Message* next_outgoing = nullptr;
  detail::Operation* send = nullptr;     ///< null once done or detached
  detail::Operation* receive = nullptr;  ///< null until matched, and once detached
  Rank from = 0;
  Rank to = 0;
  detail::Tag tag = 0;
  detail::Signature signature;
  Bytes size;
  Seconds overhead;  ///< at each end, for all its steps
  detail::Weight weight;
  double represented = 0;  ///< the messages that it counts as
  Word word = 0;
  std::string payload;
  Stage stage = Stage::leaving;
  bool matched = false;
  bool parked = false;  ///< its stage is over, but it needs a receive to go on

  CriticalPath path;  ///< up to `since`
  Seconds since;
  Seconds CriticalPath::* spent_on = nullptr;

  /// How many times over its bytes, overheads and reduction count.
  double steps() const { return model.weight * weight.steps(); }
  Seconds handshake_latency() const {
    return (weight.concurrent != 0 ? model.weight : steps()) * wire->route.latency();
  }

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
  Wire wire;
  std::forward_list<Wire> other_wires;
  TagQueue<Message> unmatched;
  TagQueue<detail::Operation> receives;
};

struct Simulation::Storage {
  Recycler<Message> messages;
  Recycler<Connection> connections;
};

}  // namespace tutti::sim
