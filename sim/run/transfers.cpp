#include "sim/run/transfers.hpp"

#include <algorithm>

#include "algorithms/runtime/payload.hpp"
#include "algorithms/runtime/switch_leg.hpp"

namespace tutti::sim {

using detail::Operation;
using detail::SwitchLeg;
using Stage = Message::Stage;

void Message::happen() {
  transfers->scheduler_.end(*this, [this] { transfers->advance(*this); });
}

void Message::prefetch(int depth) const {
  const bool at_sender = stage <= Stage::flowing;
  const Operation* operation = at_sender ? send : receive;
  if (depth == 0) {
    prefetch_object(operation);
    prefetch_object(connection);
    prefetch_object(&transfers->scheduler_.rank(at_sender ? from : to));
  } else if (stage == Stage::leaving) {
    queue->path.prefetch();
  } else if (operation != nullptr) {
    prefetch_object(operation->waiter);
  }
}

bool Transfers::send(Rank rank, Operation& send, const CallModel& model, double represented) {
  auto payload = with_actors_ ? std::make_unique<std::string>(detail::pack(send)) : nullptr;
  const Bytes size{payload ? payload->size() : detail::fixed_size(send)};
  Message& message = new_message(rank, send, model, size);
  message.payload = std::move(payload);
  message.tag = send.tag;
  message.signature = send.call->signature;
  message.word = send.word;
  message.represented = represented;
  if (model.traffic != nullptr)
    model.traffic->bytes += represented * static_cast<double>(size.value);
  const topology::Route::Medium medium = message.queue->path.medium();
  Seconds own_overhead = message.steps() * model.costs->overhead(size, medium);
  message.overhead = own_overhead;
  if (const auto leg = SwitchLeg::of(send.adapter);
      leg && model.costs->has_reducing_switches(medium)) {
    message.in_switch = true;
    // The root handles only one message, which is the trunk's.
    if (!leg->is_trunk) (leg->multicasts ? own_overhead : message.overhead) = {};
  }
  Matcher::add_message(message);

  const bool eager = message.in_switch || !model.costs->needs_handshake(size, medium);
  enter(message, eager ? Stage::leaving : Stage::requesting,
        scheduler_.occupy(rank, own_overhead) + (eager ? Seconds{} : message.handshake_latency()),
        &CriticalPath::latency);
  return eager;
}

void Transfers::send_load(Rank rank, Operation& send, const CallModel& model, Bytes size) {
  Message& message = new_message(rank, send, model, size);
  message.matched = true;
  enqueue(message);
}

void Transfers::receive(Rank rank, Operation& receive) {
  Message* message = matcher_.add_receive(rank, receive);
  if (message != nullptr && std::exchange(message->parked, false)) advance(*message);
}

void Transfers::detach(Rank rank, Operation& operation) noexcept {
  if (auto* message = static_cast<Message*>(operation.state)) {
    (operation.sends() ? message->send : message->receive) = nullptr;
  } else if (!operation.sends()) {
    matcher_.withdraw(rank, operation);
  }
}

Message& Transfers::new_message(Rank rank, Operation& send, const CallModel& model, Bytes size) {
  Message& message = messages_.take();
  message = {};
  message.transfers = this;
  message.from = rank;
  message.to = send.peer;
  message.connection = &matcher_.open(rank, send.peer);
  message.send = &send;
  message.size = size;
  message.weight = send.weight;
  message.model = model;
  send.state = &message;
  message.queue = &queue_for(*message.connection, route_options(send, *model.costs, size));
  return message;
}

// A queue is routed on first use.
SendQueue& Transfers::queue_for(Connection& connection, topology::RouteOptions options) {
  SendQueue* queue = &connection.queue;
  if (std::exchange(connection.routed, true)) {
    // Outside the network, only the legs of switch operations have routes of their own.
    const auto serves = [options](const SendQueue& each) {
      return each.options == options ||
             (each.path.medium() != topology::Route::Medium::network &&
              !SwitchLeg::of(each.options.adapter) && !SwitchLeg::of(options.adapter));
    };
    if (serves(*queue)) return *queue;
    const auto known = std::ranges::find_if(connection.other_queues, serves);
    if (known != connection.other_queues.end()) return *known;
    queue = &connection.other_queues.emplace_front();
  }
  queue->options = options;
  fabric_.route(connection.from, connection.to, options, queue->path);
  return *queue;
}

void Transfers::enter(Message& message, Stage stage, Seconds duration, PathPart part) {
  message.stage = stage;
  // An actor may not start flows or wake others, so there even an empty stage needs a timer.
  if (duration.value == 0 && !with_actors_) return advance(message);
  scheduler_.begin(message, part, duration);
}

// The message's stage is over, and the next begins.
void Transfers::advance(Message& message) {
  const bool needs_receive =
      message.stage == Stage::requesting || message.stage == Stage::travelling;
  if (needs_receive && !message.matched) {
    message.parked = true;
    return;
  }
  switch (message.stage) {
    case Stage::requesting:
      return enter(message, Stage::leaving, message.handshake_latency(), &CriticalPath::latency);
    case Stage::leaving: return enqueue(message);
    case Stage::flowing: {
      // The message may be delivered at once, and the connection must outlast that.
      Connection& connection = *message.connection;
      SendQueue& queue = *message.queue;
      ++connection.users;
      finish_sending(message);
      start_next_flow(queue);
      return matcher_.release(connection);
    }
    case Stage::travelling:
      return enter(message, Stage::arriving, scheduler_.occupy(message.to, message.overhead),
                   &CriticalPath::latency);
    case Stage::arriving: {
      const bool reduces = !message.in_switch && message.receive != nullptr &&
                           message.receive->kind == Operation::Kind::recv_combine;
      const Seconds work =
          reduces ? message.steps() * message.model.costs->combine(message.size) : Seconds{};
      return enter(message, Stage::reducing, scheduler_.occupy(message.to, work),
                   &CriticalPath::reduction);
    }
    case Stage::reducing: return deliver(message);
  }
}

// Messages of a queue go one after another: as concurrent flows, the segments of a pipeline would
// all finish together.
void Transfers::enqueue(Message& message) {
  message.stage = Stage::flowing;
  scheduler_.begin(message, &CriticalPath::bandwidth);
  SendQueue& queue = *message.queue;
  Message* previous = std::exchange(queue.last, &message);
  if (queue.first != nullptr) {
    previous->next_in_queue = &message;
    return;
  }
  queue.first = &message;
  Connection& connection = *message.connection;
  ++connection.users;
  start_next_flow(queue);
  matcher_.release(connection);
}

void Transfers::start_next_flow(SendQueue& queue) {
  while (queue.first != nullptr) {
    Message& message = *queue.first;
    const CallModel& model = message.model;
    const auto bytes = static_cast<double>(message.size.value);
    const Fabric::Load load{message.steps() * bytes, message.represented * bytes,
                            model.costs->efficiency(message.size, queue.path.medium()),
                            model.traffic != nullptr ? model.traffic->work : nullptr};
    if (fabric_.start(queue.path, load, message)) return;
    finish_sending(message);
  }
}

void Transfers::finish_sending(Message& message) {
  message.queue->first = message.next_in_queue;
  scheduler_.complete(message.from, std::exchange(message.send, nullptr), message.size);
  const double latencies = message.weight.overlapped != 0 ? message.model.weight : message.steps();
  enter(message, Stage::travelling, latencies * message.queue->path.latency(),
        &CriticalPath::latency);
}

void Transfers::deliver(Message& message) {
  if (message.receive != nullptr) {
    message.receive->word = message.word;
    if (const auto payload = std::move(message.payload))
      detail::unpack(*message.receive, std::as_bytes(std::span{*payload}));
  }
  matcher_.release(*message.connection);
  scheduler_.complete(message.to, message.receive, message.size);
  on_delivery_(message);
  messages_.give_back(message);
}

}  // namespace tutti::sim
