// A job's operations on a modelled cluster: their matching, and what they cost a rank's processor.
#pragma once

#include <string>

#include "algorithms/runtime/endpoint.hpp"
#include "sim/engine/engine.hpp"
#include "sim/run/connections.hpp"

namespace tutti::sim {

/// Without a cost, a loop that polls would never see time pass.
inline constexpr Seconds time_of_a_poll{100e-9};

/// A rank in a simulation. The state of its Call is null, or a CallModel.
/// Its subclass decides how it is resumed and whether it has memory.
class SimulatedEndpoint : public detail::Endpoint {
 public:
  SimulatedEndpoint(Simulation& simulation, Rank rank);

  void begin(const detail::Call& call) override;
  void post(detail::Operation& operation) override;
  void post_local(detail::Operation& operation) override;
  void detach(detail::Operation& operation) noexcept override;
  bool test(detail::Operation& operation) override { return operation.done; }
  Seconds now() override;

  /// Some operations have completed. It is never called from inside a post.
  virtual void wake() = 0;

  Rank rank() const { return rank_; }

 protected:
  Simulation& simulation() const { return *simulation_; }

 private:
  friend class Simulation;

  Simulation* simulation_;
  Rank rank_;
  bool wake_due_ = false;
  Seconds busy_until_;  // of its processor
  Seconds worked_;
  Seconds starting_until_;  // the end of its last call's overhead
};

class Simulation {
 public:
  struct Tally {
    std::uint64_t simulated = 0;
    std::uint64_t copies = 0;  ///< local operations that were simulated
    bool eager_steps = false;  ///< a sampled step that waits for arrivals sent an eager message
    double represented = 0;    ///< the messages that the simulated ones stand for
  };

  struct Settings {
    /// Ranks are actors that hold real data, not coroutines that name sizes.
    bool with_actors = false;
    bool trace = false;
    bool bypass = true;  ///< see Fabric

    /// Called now and then with the messages so far. It may throw, to end the simulation.
    std::function<void(const Tally&)> on_progress{};
  };

  /// `locations`, by rank, must outlive it.
  Simulation(const Cluster& cluster, std::span<const topology::RankLocation> locations,
             Settings settings);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  Seconds now() const { return engine_.now() - start_; }

  /// Wakes a rank after `delay`, which counts as straggling.
  void wake_after(Seconds delay, Rank rank);

  /// Completes `operation` after `delay`, which counts as latency.
  void post_delay(Rank rank, detail::Operation& operation, Seconds delay);
  /// Sends the bytes that a shortened pipeline left out. They only load the links: they were
  /// counted already, and no receive waits for them.
  void post_left_out(Rank rank, detail::Operation& send, Bytes size);

  /// How the events that led to this moment spent their time.
  const CriticalPath& cause() const { return cause_; }
  /// Counts all the time so far as straggling, for what the present rank starts now.
  void restart_cause() { cause_ = {.latency{}, .bandwidth{}, .reduction{}, .straggling = now()}; }

  std::string loose_ends() const { return connections_.loose_ends(); }

  /// The traffic and the trace, once the engine has run.
  Result take_record();
  const Tally& tally() const { return tally_; }
  std::uint64_t shared_flows() const { return fabric_.shared_flows(); }
  BusyLink busiest(std::span<const double> work) const { return fabric_.busiest(work); }

 private:
  friend class SimulatedEndpoint;
  friend struct Message;

  void post_send(Rank rank, detail::Operation& send);
  void post_receive(Rank rank, detail::Operation& receive);
  void post_local(Rank rank, detail::Operation& operation);
  void detach(Rank rank, detail::Operation& operation) noexcept;

  Message& new_message(Rank from, Rank to);
  Message& new_outgoing(Rank rank, detail::Operation& send, Bytes size);
  const topology::HostModel& costs_of(const CallModel& model) const {
    return model.nccl != nullptr ? ideal_host_ : host_;
  }
  void match(Message& message, detail::Operation& receive);
  void count(std::uint64_t& counter);
  Seconds occupy(Rank rank, Seconds work);
  void complete(Rank rank, detail::Operation* operation, Bytes size);
  void wake_ranks();

  // In message.cpp.
  void advance(Message& message);
  void wait(Message& message, Seconds delay, Seconds CriticalPath::* spent_on);
  void enqueue(Message& message);
  void transmit_next(Wire& wire);
  double efficiency_of(const Message& message) const;
  void finish_sending(Message& message);
  void deliver(Message& message);

  Engine& engine_ = Engine::instance();
  Fabric fabric_;
  const topology::HostModel& host_;
  const topology::HostModel ideal_host_;
  bool has_loopback_;
  Settings settings_;
  Seconds start_ = engine_.now();
  CriticalPath cause_;
  Tally tally_;
  std::vector<TraceEvent> trace_;

  std::vector<SimulatedEndpoint*> endpoints_;
  std::vector<SimulatedEndpoint*> to_wake_;
  Connections connections_;
  Recycler<Message> messages_;
};

}  // namespace tutti::sim
