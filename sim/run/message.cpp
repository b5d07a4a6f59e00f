// The life of a message:
//
//   overhead at the sender → [handshake: 2 latencies, and a posted receive] → its turn on the
//   connection → flow → the send is done → latency → overhead and reduction at the receiver
#include "sim/run/message.hpp"

#include "algorithms/runtime/payload.hpp"
#include "sim/run/simulation.hpp"

namespace tutti::sim {

void Message::happen() {
  Simulation& owner = *simulation;
  path.*spent_on += owner.now() - since;
  owner.cause_ = path;
  owner.advance(*this);
  owner.wake_ranks();
}

void Simulation::wait(Message& message, Seconds delay, Seconds CriticalPath::* spent_on) {
  // An actor may not start flows or wake others, so its every step goes through a timer.
  if (delay.value == 0 && !settings_.with_actors) {
    advance(message);
    return;
  }
  message.begin_wait(now(), cause_, spent_on);
  engine_.after(delay, message);
}

// The message's stage is over: begin the next.
void Simulation::advance(Message& message) {
  const bool needs_receiver = message.stage == Stage::asking || message.stage == Stage::travelling;
  if (needs_receiver && !message.matched) {
    message.parked = true;
    return;
  }
  switch (message.stage) {
    case Stage::asking:
      message.stage = Stage::leaving;
      wait(message, message.handshake_latency(), &CriticalPath::latency);
      break;
    case Stage::leaving: enqueue(message); break;
    case Stage::flowing: {
      Connection& connection = *message.connection;
      Wire& wire = *message.wire;
      ++connection.users;
      finish_sending(message);
      transmit_next(wire);
      connections_.release(connection);
      break;
    }
    case Stage::travelling:
      message.stage = Stage::arriving;
      wait(message, occupy(message.to, message.overhead), &CriticalPath::latency);
      break;
    case Stage::arriving: {
      const bool reduces = message.receive != nullptr &&
                           message.receive->kind == detail::Operation::Kind::recv_combine;
      message.stage = Stage::reducing;
      wait(message,
           occupy(message.to,
                  reduces ? message.steps() * costs_of(message.model).reduce_rate.time(message.size)
                          : Seconds{}),
           &CriticalPath::reduction);
      break;
    }
    case Stage::reducing:
      deliver(message);
      connections_.release(*message.connection);
      [[fallthrough]];
    case Stage::working:
    case Stage::alarm:
      complete(message.to, message.receive, message.size);
      messages_.give_back(message);
      break;
  }
}

void Simulation::enqueue(Message& message) {
  Connection& connection = *message.connection;
  message.stage = Stage::flowing;
  message.begin_wait(now(), cause_, &CriticalPath::bandwidth);
  Wire& wire = *message.wire;
  Message* before = std::exchange(wire.last_outgoing, &message);
  if (wire.first_outgoing != nullptr) {
    before->next_outgoing = &message;
    return;
  }
  wire.first_outgoing = &message;
  ++connection.users;
  transmit_next(wire);
  connections_.release(connection);
}

// Messages of a pair go one after another: as concurrent flows, pipelined segments would all
// finish together.
void Simulation::transmit_next(Wire& wire) {
  while (wire.first_outgoing != nullptr) {
    Message& message = *wire.first_outgoing;
    const auto bytes = static_cast<double>(message.size.value);
    StepTraffic* traffic = message.model.traffic;
    const Fabric::Load load{message.steps() * bytes, message.represented * bytes,
                            efficiency_of(message), traffic != nullptr ? &traffic->work : nullptr};
    if (fabric_.start(wire.route, load, message)) return;
    finish_sending(message);
  }
}

double Simulation::efficiency_of(const Message& message) const {
  using Medium = topology::Route::Medium;
  const Medium medium = message.wire->route.medium();
  if (medium == Medium::memory) return host_.copy_efficiency(message.size);
  const topology::NcclTiming* nccl = message.model.nccl;
  if (nccl == nullptr) return 1;
  return medium == Medium::network ? nccl->network_efficiency : nccl->gpu_efficiency;
}

void Simulation::finish_sending(Message& message) {
  message.wire->first_outgoing = message.next_outgoing;
  complete(message.from, std::exchange(message.send, nullptr), message.size);
  message.stage = Stage::travelling;
  const double latencies = message.weight.overlapped != 0 ? message.model.weight : message.steps();
  wait(message, latencies * message.wire->route.latency(), &CriticalPath::latency);
}

void Simulation::deliver(Message& message) {
  if (message.receive == nullptr) return;
  message.receive->word = message.word;
  if (settings_.with_actors) {
    const std::string payload = std::move(message.payload);
    detail::unpack(*message.receive, std::as_bytes(std::span{payload}));
  }
}

}  // namespace tutti::sim
