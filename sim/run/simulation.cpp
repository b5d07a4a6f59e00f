// The life of a message:
//
//   overhead at the sender → [handshake: 2 latencies, and a posted receive] → its turn on the
//   connection → flow → the send is done → latency → overhead and reduction at the receiver
#include "sim/run/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <tutti/error.hpp>

#include "algorithms/runtime/payload.hpp"
#include "algorithms/runtime/sampling.hpp"
#include "sim/model/topology.hpp"
#include "sim/run/message.hpp"

namespace tutti::sim {

using detail::Operation;
using Kind = Operation::Kind;
using Medium = topology::Route::Medium;

namespace {

std::uint64_t key_of(Rank from, Rank to) {
  return (static_cast<std::uint64_t>(from) << 32U) | static_cast<std::uint32_t>(to);
}

const CallModel& model_of(const detail::Call& call) {
  static constexpr CallModel plain;
  return call.state != nullptr ? *static_cast<const CallModel*>(call.state) : plain;
}

// A shortened pipeline's time is made up for afterwards, but its traffic is counted in full.
double represented_by(const Operation& send) {
  const double steps = model_of(*send.call).weight * send.weight.steps();
  return send.weight.shortened == 0 ? steps : steps * send.call->sampling->segments_per_sample();
}

TraceEvent::Kind traced_kind(const Operation& operation) {
  using enum TraceEvent::Kind;
  if (operation.is_local()) return operation.kind == Kind::copy ? copy : combine;
  if (operation.sends()) return send;
  return operation.kind == Kind::recv_combine ? recv_combine : recv;
}

}  // namespace

SimulatedEndpoint::SimulatedEndpoint(Simulation& simulation, Rank rank)
    : simulation_(&simulation), rank_(rank) {
  simulation.endpoints_[rank] = this;
}

void SimulatedEndpoint::begin(const detail::Call& call) {
  if (call.signature.kind != detail::Signature::Kind::collective) return;
  const CallModel& model = model_of(call);
  const Seconds work = model.weight * simulation_->costs_of(model).call_overhead.time(
                                          {call.signature.count * call.element.size});
  if (work.value > 0) starting_until_ = now() + simulation_->occupy(rank_, work);
}

void SimulatedEndpoint::post(Operation& operation) {
  operation.progress = std::bit_cast<std::size_t>(now());
  if (operation.sends()) {
    simulation_->post_send(rank_, operation);
  } else {
    simulation_->post_receive(rank_, operation);
  }
}

void SimulatedEndpoint::post_local(Operation& operation) {
  operation.progress = std::bit_cast<std::size_t>(now());
  simulation_->post_local(rank_, operation);
}

void SimulatedEndpoint::detach(Operation& operation) noexcept {
  simulation_->detach(rank_, operation);
}

Seconds SimulatedEndpoint::now() { return simulation_->now(); }

Simulation::Simulation(const Cluster& cluster, std::span<const topology::RankLocation> locations,
                       Settings settings)
    : fabric_(cluster, locations, settings.bypass),
      host_(topology::host_model(cluster)),
      has_loopback_(cluster.topology().loopback.has_value()),
      settings_(std::move(settings)),
      endpoints_(locations.size()),
      last_used_(locations.size()),
      storage_(std::make_unique<Storage>()) {}

Simulation::~Simulation() = default;

Result Simulation::take_record() {
  Result record;
  record.messages = static_cast<std::uint64_t>(std::round(std::min(tally_.represented, 0x1p63)));
  record.simulated_messages = tally_.simulated;
  record.trace = std::move(trace_);
  for (const SimulatedEndpoint* endpoint : endpoints_)
    record.busiest_processor = std::max(record.busiest_processor, endpoint->worked_);
  fabric_.record_bytes(record);
  return record;
}

void Simulation::count(std::uint64_t& counter) {
  constexpr std::uint64_t between_reports = 4096;
  if (++counter % between_reports == 0 && settings_.on_progress) settings_.on_progress(tally_);
}

void Simulation::Message::happen() {
  Simulation& owner = *simulation;
  path.*spent_on += owner.now() - since;
  owner.cause_ = path;
  owner.advance(*this);
  owner.wake_ranks();
}

void Simulation::wake_ranks() {
  const CriticalPath cause = cause_;
  while (!to_wake_.empty()) {
    cause_ = cause;  // the rank before may have restarted it

    SimulatedEndpoint* endpoint = to_wake_.back();
    to_wake_.pop_back();
    endpoint->wake_due_ = false;
    endpoint->wake();
  }
}

void Simulation::wake_after(Seconds delay, Rank rank) {
  Message& alarm = new_message(rank, rank);
  alarm.stage = Stage::alarm;
  alarm.begin_wait(cause_, &CriticalPath::straggling);
  engine_.after(delay, alarm);
}

void Simulation::post_delay(Rank rank, Operation& operation, Seconds delay) {
  Message& job = new_message(rank, rank);
  job.receive = &operation;
  job.stage = Stage::alarm;
  operation.state = &job;
  wait(job, delay, &CriticalPath::latency);
}

Simulation::Message& Simulation::new_message(Rank from, Rank to) {
  Message& message = storage_->messages.take();
  message = {};
  message.simulation = this;
  message.from = from;
  message.to = to;
  return message;
}

Simulation::Connection& Simulation::connection(Rank from, Rank to) {
  if (Connection* last = last_used_[from]; last != nullptr && last->to == to) return *last;
  Connection*& known = connections_[key_of(from, to)];
  if (known == nullptr) {
    known = &storage_->connections.take();
    known->from = from;
    known->to = to;
    known->routed = false;
    known->other_wires.clear();
  }
  return *known;
}

Simulation::Wire& Simulation::wire_of(Connection& connection, topology::Way way) {
  Wire* wire = &connection.wire;
  if (std::exchange(connection.routed, true)) {
    if (wire->way == way || wire->route.medium() != Medium::network) return *wire;
    const auto known = std::ranges::find(connection.other_wires, way, &Wire::way);
    if (known != connection.other_wires.end()) return *known;
    wire = &connection.other_wires.emplace_front();
  }
  wire->way = way;
  fabric_.route(connection.from, connection.to, way, wire->route);
  return *wire;
}

// Connections last only while in use, so that memory follows the traffic and not the pairs.
void Simulation::release(Connection& connection) {
  if (--connection.users > 0) return;
  connections_.erase(key_of(connection.from, connection.to));
  storage_->connections.give_back(connection);
}

Simulation::Message& Simulation::new_outgoing(Rank rank, Operation& send, Bytes size) {
  Connection& way = connection(rank, send.peer);
  ++way.users;
  if (Connection* last = std::exchange(last_used_[rank], &way); last != &way) {
    ++way.users;
    if (last != nullptr) release(*last);
  }

  Message& message = new_message(rank, send.peer);
  message.connection = &way;
  message.send = &send;
  message.size = size;
  message.weight = send.weight;
  message.model = model_of(*send.call);
  send.state = &message;
  message.wire =
      &wire_of(way, {send.adapter, send.adapter == 0 && costs_of(message.model).stripes(size),
                     send.weight.concurrent != 0});
  return message;
}

void Simulation::post_left_out(Rank rank, Operation& send, Bytes size) {
  Message& message = new_outgoing(rank, send, size);
  message.matched = true;
  enqueue(message);
}

void Simulation::post_send(Rank rank, Operation& send) {
  const double represented = represented_by(send);
  tally_.represented += represented;
  count(tally_.simulated);
  std::string payload = settings_.with_actors ? detail::pack(send) : std::string{};
  Message& message =
      new_outgoing(rank, send, {settings_.with_actors ? payload.size() : detail::fixed_size(send)});
  if (settings_.with_actors) message.payload = std::move(payload);
  message.tag = send.tag;
  message.signature = send.call->signature;
  message.word = send.word;
  message.represented = represented;
  if (StepTraffic* traffic = message.model.traffic)
    traffic->bytes += represented * static_cast<double>(message.size.value);
  const topology::HostModel& host = costs_of(message.model);
  const bool in_memory = message.wire->route.medium() == Medium::memory;
  message.overhead = message.steps() * host.overhead_of(in_memory).time(message.size);

  Connection& way = *message.connection;
  if (Operation* receive = way.receives.take(send.tag)) {
    --way.users;
    match(message, *receive);
  } else {
    way.unmatched.push(message);
  }
  const bool eager = message.size <= host.eager_limit || (in_memory && has_loopback_);
  if (eager && send.weight.steps() > 1 && send.weight.overlapped == 0) tally_.eager_steps = true;
  message.stage = eager ? Stage::leaving : Stage::asking;
  wait(message, occupy(rank, message.overhead) + (eager ? Seconds{} : message.handshake_latency()),
       &CriticalPath::latency);
}

void Simulation::post_receive(Rank rank, Operation& receive) {
  Connection& way = connection(receive.peer, rank);
  Message* message = way.unmatched.take(receive.tag);
  if (message == nullptr) {
    ++way.users;
    way.receives.push(receive);
    return;
  }
  match(*message, receive);
  if (std::exchange(message->parked, false)) advance(*message);
}

void Simulation::match(Message& message, Operation& receive) {
  message.matched = true;
  message.receive = &receive;
  receive.state = &message;
  if (message.signature != receive.call->signature) {
    throw CommunicationError(detail::describe_mismatch(message.from, message.signature, message.to,
                                                       receive.call->signature));
  }
  if (!detail::is_framed(receive) && message.size.value != detail::fixed_size(receive)) {
    throw CommunicationError(
        fmt::format("{}: rank {} sends {} bytes, but rank {} expects {} at {}:{}",
                    describe(message.signature), message.from, message.size.value, message.to,
                    detail::fixed_size(receive), receive.site.file_name(), receive.site.line()));
  }
}

void Simulation::post_local(Rank rank, Operation& operation) {
  if (settings_.with_actors) detail::apply_local(operation);
  const Bytes size{detail::fixed_size(operation)};
  count(tally_.copies);
  const CallModel& model = model_of(*operation.call);
  const topology::HostModel& host = costs_of(model);
  const Seconds work =
      model.weight * operation.weight.steps() *
      (operation.kind == Kind::copy ? host.copy_rate : host.reduce_rate).time(size);
  if (work.value == 0) {
    endpoints_[rank]->complete(operation);
    return;
  }
  Message& job = new_message(rank, rank);
  job.size = size;
  job.receive = &operation;
  job.stage = Stage::working;
  operation.state = &job;
  wait(job, occupy(rank, work), &CriticalPath::reduction);
}

void Simulation::detach(Rank rank, Operation& operation) noexcept {
  if (auto* message = static_cast<Message*>(operation.state)) {
    (operation.sends() ? message->send : message->receive) = nullptr;
  } else if (!operation.sends()) {
    const auto known = connections_.find(key_of(operation.peer, rank));
    if (known != connections_.end() && known->second->receives.remove(operation)) {
      release(*known->second);
    }
  }
}

// How long from now until a rank's processor, which does one thing at a time, has done `work`.
Seconds Simulation::occupy(Rank rank, Seconds work) {
  if (work.value == 0) return std::max(endpoints_[rank]->starting_until_ - now(), Seconds{});
  Seconds& busy_until = endpoints_[rank]->busy_until_;
  const Seconds delay = std::max(busy_until - now(), Seconds{}) + work;
  busy_until = now() + delay;
  endpoints_[rank]->worked_ += work;
  return delay;
}

void Simulation::wait(Message& message, Seconds delay, Seconds CriticalPath::* spent_on) {
  // An actor may not start flows or wake others, so its every step goes through a timer.
  if (delay.value == 0 && !settings_.with_actors) {
    advance(message);
    return;
  }
  message.begin_wait(cause_, spent_on);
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
      Connection& way = *message.connection;
      Wire& wire = *message.wire;
      ++way.users;
      finish_sending(message);
      transmit_next(wire);
      release(way);
      break;
    }
    case Stage::travelling:
      message.stage = Stage::arriving;
      wait(message, occupy(message.to, message.overhead), &CriticalPath::latency);
      break;
    case Stage::arriving: {
      const bool reduces =
          message.receive != nullptr && message.receive->kind == Kind::recv_combine;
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
      release(*message.connection);
      [[fallthrough]];
    case Stage::working:
    case Stage::alarm:
      complete(message.to, message.receive, message.size);
      storage_->messages.give_back(message);
      break;
  }
}

void Simulation::enqueue(Message& message) {
  Connection& way = *message.connection;
  message.stage = Stage::flowing;
  message.begin_wait(cause_, &CriticalPath::bandwidth);
  Wire& wire = *message.wire;
  Message* before = std::exchange(wire.last_outgoing, &message);
  if (wire.first_outgoing != nullptr) {
    before->next_outgoing = &message;
    return;
  }
  wire.first_outgoing = &message;
  ++way.users;
  transmit_next(wire);
  release(way);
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

// A delay is from no algorithm's line, and is not traced.
void Simulation::complete(Rank rank, Operation* operation, Bytes size) {
  SimulatedEndpoint& endpoint = *endpoints_[rank];
  if (operation != nullptr) {
    endpoint.complete(*operation);
    if (settings_.trace && operation->site.line() != 0) {
      trace_.push_back({rank, traced_kind(*operation), operation->peer, size,
                        std::bit_cast<Seconds>(operation->progress), now()});
    }
  }
  if (!std::exchange(endpoint.wake_due_, true)) to_wake_.push_back(&endpoint);
}

std::string Simulation::loose_ends() const {
  constexpr std::size_t max_listed = 8;
  std::vector<std::pair<Rank, std::string>> ends;
  const auto where = [](const Operation& operation) {
    if (operation.site.line() == 0) return "in " + describe(operation.call->signature);
    return fmt::format("in {} at {}:{}", describe(operation.call->signature),
                       operation.site.file_name(), operation.site.line());
  };
  for (const auto& [key, way] : connections_) {
    if (const Operation* receive = way->receives.first) {
      ends.emplace_back(
          way->to, fmt::format("waits for a message from rank {} {}", way->from, where(*receive)));
    }
    if (const Message* message = way->unmatched.first) {
      ends.emplace_back(
          way->from,
          message->send != nullptr
              ? fmt::format("waits for rank {} to receive {}", way->to, where(*message->send))
              : fmt::format("sent rank {} a message that it never received, in {}", way->to,
                            describe(message->signature)));
    }
  }
  std::ranges::sort(ends);
  std::string text;
  for (std::size_t i = 0; i < std::min(ends.size(), max_listed); ++i) {
    text += fmt::format("\n  rank {} {}", ends[i].first, ends[i].second);
  }
  if (ends.size() > max_listed) text += fmt::format("\n  and {} more", ends.size() - max_listed);
  return text;
}

}  // namespace tutti::sim
