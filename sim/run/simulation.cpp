#include "sim/run/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <tutti/error.hpp>

#include "algorithms/runtime/payload.hpp"
#include "algorithms/runtime/sampling.hpp"
#include "sim/model/topology.hpp"

namespace tutti::sim {

using detail::Operation;
using Kind = Operation::Kind;
using Medium = topology::Route::Medium;

namespace {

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
      connections_(fabric_, locations.size()) {}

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
  alarm.begin_wait(now(), cause_, &CriticalPath::straggling);
  engine_.after(delay, alarm);
}

void Simulation::post_delay(Rank rank, Operation& operation, Seconds delay) {
  Message& job = new_message(rank, rank);
  job.receive = &operation;
  job.stage = Stage::alarm;
  operation.state = &job;
  wait(job, delay, &CriticalPath::latency);
}

Message& Simulation::new_message(Rank from, Rank to) {
  Message& message = messages_.take();
  message = {};
  message.simulation = this;
  message.from = from;
  message.to = to;
  return message;
}

Message& Simulation::new_outgoing(Rank rank, Operation& send, Bytes size) {
  Message& message = new_message(rank, send.peer);
  message.connection = &connections_.use_to_send(rank, send.peer);
  message.send = &send;
  message.size = size;
  message.weight = send.weight;
  message.model = model_of(*send.call);
  send.state = &message;
  message.wire = &connections_.wire_of(
      *message.connection,
      {send.adapter, send.adapter == 0 && costs_of(message.model).stripes(size),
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

  Connection& connection = *message.connection;
  if (Operation* receive = connection.receives.take(send.tag)) {
    --connection.users;
    match(message, *receive);
  } else {
    connection.unmatched.push(message);
  }
  const bool eager = message.size <= host.eager_limit || (in_memory && has_loopback_);
  if (eager && send.weight.steps() > 1 && send.weight.overlapped == 0) tally_.eager_steps = true;
  message.stage = eager ? Stage::leaving : Stage::asking;
  wait(message, occupy(rank, message.overhead) + (eager ? Seconds{} : message.handshake_latency()),
       &CriticalPath::latency);
}

void Simulation::post_receive(Rank rank, Operation& receive) {
  Connection& connection = connections_.between(receive.peer, rank);
  Message* message = connection.unmatched.take(receive.tag);
  if (message == nullptr) {
    ++connection.users;
    connection.receives.push(receive);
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
    connections_.withdraw(operation.peer, rank, operation);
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

void Simulation::complete(Rank rank, Operation* operation, Bytes size) {
  SimulatedEndpoint& endpoint = *endpoints_[rank];
  if (operation != nullptr) {
    endpoint.complete(*operation);
    // A delay comes from no line of an algorithm, and is not traced.
    if (settings_.trace && operation->site.line() != 0) {
      trace_.push_back({rank, traced_kind(*operation), operation->peer, size,
                        std::bit_cast<Seconds>(operation->progress), now()});
    }
  }
  if (!std::exchange(endpoint.wake_due_, true)) to_wake_.push_back(&endpoint);
}

}  // namespace tutti::sim
