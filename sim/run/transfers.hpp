// The life of a message:
//
//   overhead at the sender → [handshake: 2 latencies, and a posted receive] → its turn in the send
//   queue → flow → the send is done → latency → overhead and reduction at the receiver
#pragma once

#include <functional>

#include "sim/run/matcher.hpp"

namespace tutti::sim {

/// All that the route of a message depends on, besides its ends.
inline topology::RouteOptions route_options(const detail::Operation& send,
                                            const topology::CostModel& costs, Bytes size) {
  return {send.adapter, send.adapter == 0 && costs.stripes(size), send.weight.concurrent};
}

class Transfers {
 public:
  /// With `with_actors`, ranks run users' programs, and messages carry their data.
  Transfers(Scheduler& scheduler, Fabric& fabric, Matcher matcher, bool with_actors,
            std::function<void(const Message&)> on_delivery)
      : scheduler_(scheduler),
        fabric_(fabric),
        matcher_(std::move(matcher)),
        with_actors_(with_actors),
        on_delivery_(std::move(on_delivery)) {}

  /// Starts a message that counts as `represented` messages, and returns whether it is eager.
  /// Throws InputError if there is no route.
  bool send(Rank rank, detail::Operation& send, const CallModel& model, double represented);
  /// Starts bytes that only load the links: they were counted already, and no receive awaits them.
  void send_load(Rank rank, detail::Operation& send, const CallModel& model, Bytes size);
  void receive(Rank rank, detail::Operation& receive);
  void detach(Rank rank, detail::Operation& operation) noexcept;

  const Matcher& matcher() const { return matcher_; }

 private:
  friend struct Message;

  Message& new_message(Rank rank, detail::Operation& send, const CallModel& model, Bytes size);
  SendQueue& queue_for(Connection& connection, topology::RouteOptions options);
  void enter(Message& message, Message::Stage stage, Seconds duration, PathPart part);
  void advance(Message& message);
  void enqueue(Message& message);
  void start_next_flow(SendQueue& queue);
  void finish_sending(Message& message);
  void deliver(Message& message);

  Scheduler& scheduler_;
  Fabric& fabric_;
  Matcher matcher_;
  bool with_actors_;
  std::function<void(const Message&)> on_delivery_;
  Recycler<Message> messages_;
};

}  // namespace tutti::sim
