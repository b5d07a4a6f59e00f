#include "sim/run/simulation.hpp"

#include <tutti/error.hpp>

#include "algorithms/runtime/payload.hpp"
#include "algorithms/runtime/sampling.hpp"

namespace tutti::sim {

Simulation::Simulation(const Cluster& cluster, std::span<const topology::RankLocation> locations,
                       Settings settings, Folding classes)
    : host_costs(cluster.topology()),
      folding(std::move(classes)),
      sharing(engine, settings.bypass, settings.grid),
      scheduler(engine, locations.size(), settings.trace),
      fabric(cluster, locations, folding, sharing),
      transfers(scheduler, fabric, {locations.size(), settings.lasting_connections},
                settings.with_actors,
                [this](const Message& delivered) {
                  tally.progress += delivered.represented / delivered.model.repeats / 2;
                  count(deliveries_);
                }),
      settings_(std::move(settings)) {}

void Simulation::check_all_received() const {
  if (const std::string unmatched = describe_unmatched(); !unmatched.empty())
    throw CommunicationError("messages were left over:" + unmatched);
}

void Simulation::count(std::uint64_t& counter) {
  constexpr std::uint64_t between_reports = 512;
  if (++counter % between_reports == 0 && settings_.on_progress) settings_.on_progress(tally);
}

SimulatedEndpoint::SimulatedEndpoint(Simulation& simulation, Rank rank)
    : rank_(rank), class_size_(simulation.folding.ranks.size_of(rank)), simulation_(&simulation) {
  scheduler().add(rank, *this);
}

const CallModel& SimulatedEndpoint::model_of(const detail::Call& call) const {
  return call.state != nullptr ? *static_cast<const CallModel*>(call.state)
                               : simulation_->plain_call_;
}

void SimulatedEndpoint::begin(const detail::Call& call) {
  if (call.signature.kind != detail::Signature::Kind::collective) return;
  const CallModel& model = model_of(call);
  const Bytes vector{call.signature.count * call.element.size};
  processor.start_call(now(), model.weight * model.costs->call_overhead(vector));
}

void SimulatedEndpoint::post(detail::Operation& operation) {
  scheduler().note_post(operation);
  if (!operation.sends()) return simulation_->transfers.receive(rank_, operation);

  const CallModel& model = model_of(*operation.call);
  const detail::Weight weight = operation.weight;
  double represented = model.weight * weight.steps();
  // A shortened pipeline's time is made up for afterwards, but its traffic is counted in full.
  if (weight.shortened != 0) represented *= operation.call->sampling->segments_per_sample();
  Tally& tally = simulation_->tally;
  tally.sampled = tally.sampled || represented > 1;
  represented *= class_size_;
  tally.progress += represented / 2;
  represented *= model.repeats;
  tally.represented += represented;
  simulation_->count(tally.messages);
  const bool eager = simulation_->transfers.send(rank_, operation, model, represented);
  if (eager && weight.steps() > 1 && weight.overlapped == 0) tally.eager_steps = true;
}

void SimulatedEndpoint::post_local(detail::Operation& operation) {
  scheduler().note_post(operation);
  if (simulation_->settings_.with_actors) detail::apply_local(operation);
  simulation_->count(simulation_->tally.copies);
  const CallModel& model = model_of(*operation.call);
  const Bytes size{detail::fixed_size(operation)};
  const bool copies = operation.kind == detail::Operation::Kind::copy;
  const Seconds work = model.weight * operation.weight.steps() *
                       (copies ? model.costs->copy(size) : model.costs->combine(size));
  if (work.value == 0) return complete(operation);
  scheduler().set_timer(rank_, &operation, size, processor.occupy(now(), work),
                        &CriticalPath::reduction);
}

void SimulatedEndpoint::detach(detail::Operation& operation) noexcept {
  if (operation.is_local()) return Scheduler::detach(operation);
  simulation_->transfers.detach(rank_, operation);
}

}  // namespace tutti::sim
